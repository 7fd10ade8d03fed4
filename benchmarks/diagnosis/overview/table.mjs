// Filters and sorts the table of coils. Only one page of rows is in the document, so it stays quick with any number.
{
  const PAGE = 25;
  const place = document.getElementById("coil-table");
  const { numeric, rows, abnormal, links } = await unpack(place.dataset.rows);
  const [find, onlyAbnormal] = place.querySelectorAll("input");
  const [back, on] = place.querySelectorAll("button[name]");
  const heads = [...place.querySelectorAll("th")];
  const texts = rows.map((row) => row.join("\n").toLowerCase());
  const collator = new Intl.Collator("en", { numeric: true });
  let order = rows.map((_, index) => index).reverse();
  let first = 0;

  function line(index) {
    const row = Object.assign(document.createElement("tr"), { className: abnormal[index] ? "abnormal" : "" });
    rows[index].forEach((text, column) => {
      const link = !column && links[index] && Object.assign(document.createElement("a"), { href: links[index] });
      const cell = Object.assign(row.insertCell(), { className: numeric[column] ? "number" : "" });
      (link ? cell.appendChild(link) : cell).textContent = text;
    });
    return row;
  }

  function show(from) {
    const wanted = find.value.trim().toLowerCase();
    const found = order.filter((index) => texts[index].includes(wanted) && (abnormal[index] || !onlyAbnormal.checked));
    const last = Math.min((first = from) + PAGE, found.length);
    place.querySelector("tbody").replaceChildren(...found.slice(first, last).map(line));
    place.querySelector("output").textContent = found.length ? `${first + 1}-${last} of ${found.length}` : "No coil matches.";
    [back.disabled, on.disabled] = [!first, last === found.length];
  }

  function sort(head, column) {
    const sign = head.ariaSort === "ascending" ? -1 : 1;
    const compare = numeric[column] ? (a, b) => a - b : collator.compare;
    heads.forEach((each) => (each.ariaSort = each !== head ? null : sign > 0 ? "ascending" : "descending"));
    order = order.toSorted((a, b) => !rows[a][column] - !rows[b][column] || sign * compare(rows[a][column], rows[b][column]));
    show(0);
  }

  heads.forEach((head, column) => head.addEventListener("click", () => sort(head, column)));
  place.addEventListener("input", () => show(0));
  back.addEventListener("click", () => show(first - PAGE));
  on.addEventListener("click", () => show(first + PAGE));
  show(0);
}
