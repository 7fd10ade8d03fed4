// <room-chart shown="an ECharts option as JSON">. New data keeps the reader's zoom and hidden curves.
// A click on a bar or a dot sends "picked", with its name.
import { echarts } from "nicegui-echart";

class RoomChart extends HTMLElement {
  static observedAttributes = ["shown"];
  #chart;
  #zoom;
  #hidden = {};
  #isHeld = false;
  #resizing = new ResizeObserver(() => this.clientWidth && (this.#chart ? this.#chart.resize() : this.#draw()));

  connectedCallback() {
    this.#resizing.observe(this);
    // A new option would end the drag of a zoom handle.
    this.addEventListener("pointerdown", () => (this.#isHeld = true));
    addEventListener("pointerup", this.#release);
    addEventListener("pointercancel", this.#release);
    this.#draw();
  }

  disconnectedCallback() {
    removeEventListener("pointerup", this.#release);
    removeEventListener("pointercancel", this.#release);
    this.#resizing.disconnect();
    this.#chart?.dispose();
    this.#chart = undefined;
  }

  attributeChangedCallback() {
    this.#draw();
  }

  #release = () => {
    if (!this.#isHeld) return;
    this.#isHeld = false;
    setTimeout(() => this.#draw());
  };

  #draw() {
    const option = JSON.parse(this.getAttribute("shown") ?? "null");
    this.style.height = `${option?.heightPx ?? 0}px`;
    if (!option) return this.#chart?.clear();
    if (!this.clientWidth || this.#isHeld) return;
    if (!this.#chart) {
      this.#chart = echarts.init(this, null, { renderer: "svg" });
      this.#chart.on("datazoom", ({ start, end }) => (this.#zoom = { start, end }));
      this.#chart.on("click", ({ name }) => this.dispatchEvent(new CustomEvent("picked", { detail: name })));
      this.#chart.on("legendselectchanged", ({ selected }) => (this.#hidden = selected));
    }
    option.dataZoom?.forEach((zoom) => Object.assign(zoom, this.#zoom));
    if (option.legend) option.legend.selected = this.#hidden;
    this.#chart.setOption(option, { replaceMerge: ["series", "visualMap", "grid", "xAxis", "yAxis", "dataZoom"] });
  }
}
customElements.define("room-chart", RoomChart);
