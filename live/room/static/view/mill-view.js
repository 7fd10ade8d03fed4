// <mill-view layout="JSON" shown="JSON">: the line in 3D or flat, with a tag on each station. It emits "pick".
import { FlatView } from "./flat.js";
import { RAMP_ENDS_C, Strip, heatCss } from "./strip.js";

const LEAST_PAUSE_MS = 30;

/** "fast", "slow" where the processor stands in for a graphics card, or "none". */
function graphics() {
  const context = document.createElement("canvas").getContext("webgl2");
  if (!context) return "none";
  const name = context.getParameter(context.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL ?? context.RENDERER);
  context.getExtension("WEBGL_lose_context")?.loseContext();
  return /swiftshader|llvmpipe|software|basic render/i.test(name) ? "slow" : "fast";
}

function add(parent, tag, properties) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

class MillView extends HTMLElement {
  static observedAttributes = ["shown"];
  #layout;
  #strip;
  #frame;
  #view;
  #graphics;
  #tags;
  #isDue = false;
  #drawnMs = 0;

  connectedCallback() {
    if (this.#layout) return;
    this.#layout = JSON.parse(this.getAttribute("layout"));
    this.#strip = new Strip(this.#layout.stations);
    this.#graphics = this.#layout.has_stands ? graphics() : "none";
    this.holder = add(this, "div", { className: "picture" });
    this.holder.addEventListener("webglcontextlost", () => this.#open("flat"), true);
    this.#tags = this.#layout.stations.map(({ id }) => add(this, "button", { className: "tag", hidden: true, onclick: () => this.#pick(id) }));
    this.#addTools();
    new ResizeObserver(this.#redraw).observe(this);
    this.#open(this.#graphics === "none" ? "flat" : (localStorage.view ?? (this.#graphics === "fast" ? "solid" : "flat")));
  }

  attributeChangedCallback(_name, _before, shown) {
    this.#frame = JSON.parse(shown);
    this.#redraw();
  }

  #addTools() {
    if (!this.#layout.has_stands) return;
    const tools = add(this, "div", { className: "tools" });
    const home = () => (delete sessionStorage.camera, this.#view.home(), this.#redraw());
    add(tools, "button", { textContent: "Reset view", className: "home", onclick: home });
    for (const [kind, textContent] of [["solid", "3D"], ["flat", "Flat"]]) {
      const button = add(tools, "button", { textContent, className: kind, onclick: () => this.#open((localStorage.view = kind)) });
      if (kind === "solid" && this.#graphics === "none") Object.assign(button, { disabled: true, title: "This browser has no WebGL." });
    }
    const [low, high] = RAMP_ENDS_C;
    const scale = add(this, "div", { className: "heat-scale" });
    add(scale, "span", { textContent: `Strip ${low} °C` });
    add(scale, "i").style.background = `linear-gradient(90deg, ${[0, 1, 2, 3, 4, 5, 6].map((step) => heatCss(low + (step * (high - low)) / 6))})`;
    add(scale, "span", { textContent: `${high} °C` });
    add(this, "div", { className: "hint", textContent: "Drag to orbit, scroll to zoom, click a stand" });
  }

  async #open(kind) {
    const View = kind === "solid" ? (await import("./solid.js")).SolidView : FlatView;
    this.#view?.dispose();
    this.#view = new View(this.holder, this.#layout, this.#pick, this.#place, this.#redraw, this.#strip);
    this.dataset.view = kind;
    this.#redraw();
  }

  #pick = (id) => this.dispatchEvent(new CustomEvent("pick", { detail: id }));

  #place = (index, x, y) => {
    const [tag, now] = [this.#tags[index], this.#frame.stations[index]];
    const text = [this.#layout.stations[index].name, now.note].filter(Boolean).join("\n");
    if (tag.textContent !== text) tag.textContent = text;
    Object.assign(tag, { hidden: false, className: `tag ${now.priority ?? ""} ${now.is_chosen ? "chosen" : ""} ${now.note ? "noted" : ""}` });
    tag.style.translate = `calc(${Math.round(x)}px - 50%) calc(${Math.round(y)}px - 100%)`;
  };

  // A hidden page gets no animation frames, and so costs nothing.
  #redraw = () => {
    if (this.#isDue) return;
    this.#isDue = true;
    requestAnimationFrame((nowMs) => {
      this.#isDue = false;
      if (!this.#view || !this.#frame || !this.clientWidth) return;
      if (nowMs - this.#drawnMs < LEAST_PAUSE_MS) return this.#redraw();
      const isLost = document.body.classList.contains("is-lost");
      this.#strip.advance(this.#frame, isLost ? 0 : Math.min(nowMs - this.#drawnMs, 1000) / 1000);
      this.#drawnMs = nowMs;
      this.#view.draw(this.#frame, this.#strip);
      if (this.dataset.view === "solid" && this.#graphics === "fast" && this.#strip.isInMill && !isLost) this.#redraw();
    });
  };
}
customElements.define("mill-view", MillView);
