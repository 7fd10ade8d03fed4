// The coils of a method and a fault, chosen from the lists or by a click on the heat map.

async function startExplorer(explorer) {
  const coils = await unpack(explorer.dataset.coils);
  const part = (selector) => explorer.querySelector(selector);
  const [method, fault] = explorer.querySelectorAll("select");

  function show() {
    const found = coils[method.value][fault.value] ?? { summary: "This method met no coil with this fault.", rows: [] };
    part(".summary").textContent = found.summary;
    part("figure").hidden = !found.option;
    if (found.option) {
      part("figcaption").textContent = found.caption;
      draw(part(".chart"), found.option);
    }
    part("tbody").replaceChildren();
    for (const texts of found.rows) {
      const row = part("tbody").insertRow();
      for (const text of texts) row.insertCell().textContent = text;
    }
  }

  explorer.addEventListener("change", show);
  for (const table of document.querySelectorAll(`[data-explorer="${explorer.id}"]`)) {
    table.addEventListener("click", ({ target }) => {
      if (!target.matches(".linked")) return;
      method.value = table.rows[0].cells[target.cellIndex].title;
      fault.value = target.parentElement.cells[0].textContent;
      show();
      explorer.scrollIntoView();
    });
  }
  show();
}

await Promise.all([...document.querySelectorAll(".explorer")].map(startExplorer));
