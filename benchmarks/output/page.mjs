// Draws each chart of the page when it comes near the screen, and all of them before printing.

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
}

// Modules import each other by file name, and a page has no files.
function addressOf(name, modules) {
  const linked = modules[name].replace(/from\s*"\.\/([^"]+)"/g, (_, other) => `from"${addressOf(other, modules)}"`);
  return URL.createObjectURL(new Blob([linked], { type: "text/javascript" }));
}

const { echarts } = await import(addressOf("index.js", await unpack(document.getElementById("echarts").textContent)));
const resizing = new ResizeObserver((seen) => seen.forEach(({ target }) => echarts.getInstanceByDom(target)?.resize()));

function draw(place, option) {
  place.style.height = `${option.heightPx}px`;
  const chart = echarts.getInstanceByDom(place) ?? echarts.init(place, null, { renderer: "svg" });
  chart.setOption(option, { notMerge: true });
  resizing.observe(place);
}

const waiting = new Map();
const nearing = new IntersectionObserver(
  (seen) => seen.filter((each) => each.isIntersecting).forEach(({ target }) => drawWaiting(target)),
  { rootMargin: "1500px" },
);

function drawWaiting(place) {
  if (waiting.has(place)) draw(place, waiting.get(place));
  waiting.delete(place);
}

for (const place of document.querySelectorAll(".chart[data-option]")) {
  waiting.set(place, await unpack(place.dataset.option));
  nearing.observe(place);
}

let folded = [];

// No script runs between the paper's layout and the print, so the page takes the paper's width beforehand.
function fitCharts(printing) {
  document.body.classList.toggle("printing", printing);
  if (printing) folded = [...document.querySelectorAll("details:not([open])")];
  for (const details of folded) details.open = printing;
  for (const place of document.querySelectorAll(".chart")) {
    if (!place.checkVisibility()) continue;
    drawWaiting(place);
    const chart = echarts.getInstanceByDom(place);
    const sliders = chart?.getOption().dataZoom?.filter((zoom) => zoom.type === "slider") ?? [];
    chart?.setOption({ dataZoom: sliders.map(() => ({ show: !printing })) });
    chart?.resize();
    chart?.getZr().flush();
  }
}
addEventListener("beforeprint", () => fitCharts(true));
addEventListener("afterprint", () => fitCharts(false));
