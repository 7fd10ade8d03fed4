// One span of glowing strip, in 3D. Streaks of scale show how fast it runs.
import { THREE } from "nicegui-scene";
import { heat } from "./strip.js";

const PIECES = 8;
const STREAKS_M = 9;

function texture(width, height, paint) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  paint(canvas.getContext("2d"));
  return Object.assign(new THREE.CanvasTexture(canvas), { wrapS: THREE.RepeatWrapping, anisotropy: 4 });
}

const scale = texture(256, 32, (pen) => {
  pen.fillStyle = "#fff";
  pen.fillRect(0, 0, 256, 32);
  pen.fillStyle = "#5a201022";
  for (let index = 0; index < 70; index++) pen.fillRect((index * 97) % 230, (index * index * 7) % 32, 6 + ((index * 13) % 20), 1 + (index % 4));
});
const halo = texture(1, 64, (pen) => {
  const shade = pen.createLinearGradient(0, 0, 0, 64);
  ["#000", "#181818", "#777", "#181818", "#000"].forEach((colour, index) => shade.addColorStop(index / 4, colour));
  pen.fillStyle = shade;
  pen.fillRect(0, 0, 1, 64);
});

/** A surface through these points across the strip, each as [share of the width, share of the thickness]. */
function sheet(section, options) {
  const geometry = new THREE.PlaneGeometry(1, 1, PIECES, section.length - 1);
  geometry.setAttribute("color", geometry.attributes.position.clone());
  const surface = new THREE.MeshBasicMaterial({ vertexColors: true, side: THREE.DoubleSide, toneMapped: false, ...options });
  return Object.assign(new THREE.Mesh(geometry, surface), { frustumCulled: false, section, raycast() {} });
}

export class Ribbon extends THREE.Group {
  constructor() {
    super();
    const glow = { map: halo, transparent: true, blending: THREE.AdditiveBlending, depthWrite: false, fog: false };
    this.add(sheet([[-0.5, -1], [-0.5, 1], [0.5, 1], [0.5, -1]], { map: scale }), sheet([[-1.7, -1.1], [1.7, -1.1]], glow));
  }

  /** The thickness is drawn larger than it is, or the strip would vanish from the side. */
  draw(span, widthM, liftM) {
    this.visible = span.head > span.tail;
    if (!this.visible) return;
    const [from, to] = [heat(span.fromC), heat(span.toC)];
    const halfM = 0.012 + 0.0012 * (span.thicknessMm ?? 6);
    const colour = new THREE.Color();
    for (const { geometry, section } of this.children) {
      const { position, color, uv } = geometry.attributes;
      for (let index = 0; index < position.count; index++) {
        const share = Math.min(Math.max((index % (PIECES + 1)) / PIECES, span.tail), span.head);
        const [side, level] = section[Math.floor(index / (PIECES + 1))];
        const x = span.fromM + share * (span.toM - span.fromM);
        position.setXYZ(index, x, level * halfM + liftM * (1 - Math.abs(2 * share - 1)), side * widthM);
        colour.setRGB(...from.map((part, at) => (part + share * (to[at] - part)) / 255), THREE.SRGBColorSpace);
        color.setXYZ(index, colour.r, colour.g, colour.b);
        uv.setX(index, (x - (span.travelM % STREAKS_M)) / STREAKS_M);
      }
      position.needsUpdate = color.needsUpdate = uv.needsUpdate = true;
    }
  }
}
