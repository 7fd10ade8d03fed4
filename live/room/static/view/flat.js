// The line from the side, as a diagram. It needs no WebGL, and is drawn only when readings come.
import { CHOSEN, TONES, heatCss } from "./strip.js";

const PITCH = 100;
const PER_M = 24;
const STEEL = "#8d98a3";

function add(parent, tag, attributes = {}) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return parent.appendChild(set(element, attributes));
}

function set(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export class FlatView {
  #svg;
  #stations;
  #spans;
  #place;

  constructor(holder, layout, pick, place) {
    const width = PITCH * layout.stations.length;
    this.#place = place;
    this.#svg = add(holder, "svg", { viewBox: `0 -150 ${width} 270`, class: "flat", role: "img", "aria-label": "The line from the side" });
    add(this.#svg, "rect", { x: -width, y: 84, width: 3 * width, height: 400, fill: "#252c33" });
    this.#stations = layout.stations.map((station, index) => {
      const group = add(this.#svg, "g", { transform: `translate(${PITCH * (index + 0.5)})`, cursor: "pointer" });
      group.addEventListener("click", () => pick(station.id));
      return { group, ...(station.work_roll_mm ? stand(group, station) : gauge(group, station)) };
    });
    this.#spans = Array.from({ length: layout.stations.length + 1 }, (_, index) => {
      const [from, to] = [PITCH * (index - 0.5), PITCH * (index + 0.5)];
      const shade = add(this.#svg, "linearGradient", { id: `heat-${index}`, gradientUnits: "userSpaceOnUse", x1: from, x2: to });
      const drawn = { fill: "none", "pointer-events": "none", "stroke-linejoin": "round" };
      return {
        from,
        stops: [0, 1].map((offset) => add(shade, "stop", { offset })),
        strip: add(this.#svg, "path", { ...drawn, class: "strip", stroke: `url(#heat-${index})` }),
        marks: add(this.#svg, "path", { ...drawn, stroke: "#0005", "stroke-dasharray": "3 22" }),
      };
    });
  }

  draw(frame, strip) {
    const box = this.#svg.parentElement.getBoundingClientRect();
    frame.stations.forEach((now, index) => {
      const { group, body, arm, spray } = this.#stations[index];
      set(body, { fill: TONES[now.priority] ?? "#4a555f", stroke: now.is_chosen ? CHOSEN : "#66727d", "stroke-width": now.is_chosen ? 3 : 1 });
      if (arm) set(arm, { transform: `translate(34 11) rotate(${-(now.looper_deg ?? 0) * 1.6})` });
      if (spray) set(spray, { opacity: Math.sqrt(now.spray_share) });
      const top = new DOMPoint(0, -104).matrixTransform(group.getScreenCTM());
      this.#place(index, top.x - box.x, top.y - box.y);
    });
    strip.spans.forEach((span, index) => {
      const drawn = this.#spans[index];
      const angle = ((frame.stations[index - 1]?.looper_deg ?? 0) * 1.6 * Math.PI) / 180;
      const lift = Math.max(0, 20 * Math.sin(angle) - 5);
      const shares = [span.tail, Math.min(Math.max(0.5, span.tail), span.head), span.head];
      const points = shares.map((share) => `${drawn.from + PITCH * share} ${-lift * (1 - Math.abs(2 * share - 1))}`);
      const shape = { d: span.head > span.tail ? `M${points.join("L")}` : "", "stroke-width": 1.6 + Math.sqrt(span.thicknessMm ?? 6) };
      set(drawn.strip, shape);
      set(drawn.marks, { ...shape, "stroke-dashoffset": -2 * span.travelM });
      [span.fromC, span.toC].forEach((celsius, end) => set(drawn.stops[end], { "stop-color": heatCss(celsius) }));
    });
  }

  dispose() {
    this.#svg.remove();
  }
}

function stand(group, station) {
  const [work, backup] = [station.work_roll_mm, station.backup_roll_mm].map((mm) => (PER_M * mm) / 2000);
  const body = add(group, "rect", { x: -29, y: -88, width: 58, height: 172, rx: 9 });
  add(group, "rect", { x: -22, y: -74, width: 44, height: 142, rx: 4, fill: "#20262c" });
  add(group, "rect", { x: -9, y: -74, width: 18, height: 71 - 2 * (work + backup), fill: "#66727d" });
  add(group, "rect", { x: -13, y: -98, width: 26, height: 10, rx: 2, fill: "#66727d" });
  for (const side of [-1, 1]) {
    for (const [radius, centre, fill] of [[work, 2 + work, "#d5dbe0"], [backup, 2 + 2 * work + backup, STEEL]]) {
      add(group, "circle", { cy: side * centre, r: radius, fill, stroke: "#20262c" });
      add(group, "circle", { cy: side * centre, r: radius / 3, fill: "#66727d" });
    }
  }
  const parts = { body };
  if (station.has_looper) {
    parts.arm = add(group, "g");
    add(parts.arm, "path", { d: "M0 0H20", stroke: STEEL, "stroke-width": 3, "stroke-linecap": "round" });
    add(parts.arm, "circle", { cx: 20, r: 4, fill: "#d5dbe0" });
  }
  if (station.has_spray) {
    parts.spray = add(group, "path", { d: "M60 -34l-8 28h16z", fill: "#b9d4e6" });
    add(group, "circle", { cx: 60, cy: -36, r: 3.5, fill: STEEL });
  }
  return parts;
}

function gauge(group, station) {
  if (station.kind === "stage") return { body: add(group, "rect", { x: -36, y: -88, width: 72, height: 172, rx: 9 }) };
  const shape = station.kind === "exit" ? "M-16 -60h32v26h-11v60h11v58h-32v-58h11v-60h-11z" : "M-10 -60h20v22l-6 8h-2v114h-4v-114h-2l-6-8z";
  add(group, "rect", { x: -40, y: -88, width: 80, height: 172, fill: "transparent" });
  const body = add(group, "path", { d: shape });
  for (const cx of [-42, -26, 26, 42].filter((x) => (station.kind === "exit" ? x > -40 : x < 40))) add(group, "circle", { cx, cy: 9, r: 5, fill: STEEL });
  return { body };
}
