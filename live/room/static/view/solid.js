// The line in 3D, to orbit and zoom.
import { OrbitControls, THREE } from "nicegui-scene";
import { FLOOR_M, PAINT, gauge, rollerTable, stand } from "./equipment.js";
import { Ribbon } from "./ribbon.js";
import { CHOSEN, TONES } from "./strip.js";

const HALL = 0x2b333b;
const FROM = new THREE.Vector3(0.8, 0.46, 1).normalize();
const CLICK_PX = 5;

export class SolidView {
  #renderer = new THREE.WebGLRenderer({ antialias: true });
  #scene = new THREE.Scene();
  #camera = new THREE.PerspectiveCamera(22, 2, 0.5, 900);
  #size = new THREE.Vector2();
  #controls;
  #stations;
  #ribbons;
  #ring;
  #layout;
  #place;

  constructor(holder, layout, pick, place, redraw, strip) {
    [this.#layout, this.#place] = [layout, place];
    const canvas = holder.appendChild(this.#renderer.domElement);
    canvas.setAttribute("aria-label", "The line in 3D");
    this.#renderer.setPixelRatio(Math.min(devicePixelRatio, 2));
    Object.assign(this.#renderer.shadowMap, { enabled: true, autoUpdate: false, needsUpdate: true });
    this.#build(strip);

    this.#controls = Object.assign(new OrbitControls(this.#camera, canvas), { zoomToCursor: true, maxPolarAngle: 1.55, minDistance: 5, maxDistance: 260 });
    this.#controls.addEventListener("change", redraw);
    this.#controls.addEventListener("end", () => (sessionStorage.camera = JSON.stringify([this.#camera.position, this.#controls.target])));
    let pressed;
    canvas.addEventListener("pointerdown", (event) => (pressed = event));
    canvas.addEventListener("click", (event) => {
      if (Math.hypot(event.x - pressed.x, event.y - pressed.y) > CLICK_PX) return;
      const ray = new THREE.Raycaster();
      ray.params.Line.threshold = 0;
      ray.setFromCamera(new THREE.Vector2((2 * event.offsetX) / this.#size.x - 1, 1 - (2 * event.offsetY) / this.#size.y), this.#camera);
      const distances = this.#stations.map(({ group }) => ray.intersectObject(group)[0]?.distance ?? Infinity);
      if (Math.min(...distances) < Infinity) pick(layout.stations[distances.indexOf(Math.min(...distances))].id);
    });
  }

  #build(strip) {
    const [scene, layout] = [this.#scene, this.#layout];
    scene.background = new THREE.Color(HALL);
    scene.fog = new THREE.Fog(HALL);
    this.#stations = layout.stations.map((station) => {
      const parts = station.work_roll_mm ? stand(station, layout) : gauge(station, layout);
      parts.group.position.x = station.x_m;
      scene.add(parts.group);
      return parts;
    });
    const [first, last] = [layout.stations[1].x_m, layout.stations.at(-2).x_m];
    scene.add(rollerTable(strip.spans[0].fromM, first - 2, layout), rollerTable(last + 2, strip.spans.at(-1).toM, layout));
    scene.add(...(this.#ribbons = strip.spans.map(() => new Ribbon())));

    const floor = new THREE.Mesh(new THREE.PlaneGeometry(1200, 1200).rotateX(-Math.PI / 2), new THREE.MeshLambertMaterial({ color: 0x2a3138 }));
    const grid = new THREE.GridHelper(300, 60, 0x38414a, 0x38414a);
    this.#ring = new THREE.Mesh(new THREE.RingGeometry(0.92, 1, 48).rotateX(-Math.PI / 2), new THREE.MeshBasicMaterial({ color: CHOSEN }));
    [floor, grid, this.#ring].forEach((each, layer) => (each.position.y = FLOOR_M + 0.03 * layer));
    floor.receiveShadow = true;

    const sun = new THREE.DirectionalLight(0xffffff, 2.1);
    sun.target.position.set((first + last) / 2, 0, 0);
    sun.position.set(-14, 40, 26).add(sun.target.position);
    sun.castShadow = true;
    Object.assign(sun.shadow, { mapSize: new THREE.Vector2(2048, 1024), normalBias: 0.08, radius: 3 });
    Object.assign(sun.shadow.camera, { left: -60, right: 60, top: 28, bottom: -28, near: 1, far: 110 });
    const fill = new THREE.DirectionalLight(0xdfe8f2, 1.6);
    fill.position.set(30, 14, 18);
    scene.add(floor, grid, this.#ring, sun, sun.target, fill, new THREE.HemisphereLight(0xffffff, 0x3a424a, 1.1));
  }

  /** To where the whole line just fits, unless the user has moved the camera. */
  home() {
    const [camera, controls, stations] = [this.#camera, this.#controls, this.#layout.stations];
    if (sessionStorage.camera) {
      JSON.parse(sessionStorage.camera).forEach((point, index) => [camera.position, controls.target][index].copy(point));
    } else {
      const lengthM = stations.at(-1).x_m - stations[0].x_m;
      controls.target.set(stations[0].x_m + 0.62 * lengthM, 0.6, 0);
      const halfM = Math.max((0.43 * lengthM + 1) / camera.aspect, 0.21 * lengthM);
      camera.position.copy(controls.target).addScaledVector(FROM, halfM / Math.tan(THREE.MathUtils.degToRad(camera.fov / 2)));
    }
    controls.update();
  }

  draw(frame, strip) {
    const { clientWidth: width, clientHeight: height } = this.#renderer.domElement.parentElement;
    if (width !== this.#size.x || height !== this.#size.y) {
      this.#renderer.setSize(width, height);
      this.#size.set(width, height);
      this.#camera.aspect = width / height;
      this.#camera.updateProjectionMatrix();
      this.home();
    }
    this.#ring.visible = false;
    frame.stations.forEach((now, index) => this.#drawStation(this.#stations[index], now, strip.spans[index + 1]));
    strip.spans.forEach((span, index) => {
      const angle = THREE.MathUtils.degToRad(frame.stations[index - 1]?.looper_deg ?? 0);
      this.#ribbons[index].draw(span, frame.width_mm / 1000, Math.max(0, this.#layout.looper_arm_m * Math.sin(angle)));
    });
    const distanceM = this.#controls.getDistance();
    Object.assign(this.#scene.fog, { near: distanceM + 8, far: distanceM + 75 });
    this.#renderer.render(this.#scene, this.#camera);
    this.#stations.forEach(({ group, topM }, index) => {
      const top = new THREE.Vector3(group.position.x, topM, 0).project(this.#camera);
      this.#place(index, top.z < 1 ? (width * (1 + top.x)) / 2 : -width, (height * (1 - top.y)) / 2);
    });
  }

  #drawStation({ group, paints, rolls, looper, spray, beam, reachM }, now, span) {
    for (const paint of paints) {
      paint.color.set(TONES[now.priority] ?? PAINT);
      paint.emissive.set(TONES[now.priority] ?? 0).multiplyScalar(0.25);
      if (paint.transparent) paint.opacity = now.priority ? 0.45 : 0.14;
    }
    for (const { mesh, radius, way } of rolls) mesh.rotation.z = (way * span.travelM) / radius;
    if (looper) looper.rotation.z = THREE.MathUtils.degToRad(now.looper_deg ?? 0);
    if (spray) spray.material.opacity = 0.6 * Math.sqrt(now.spray_share);
    if (beam) beam.visible = now.has_strip;
    if (now.is_chosen) {
      this.#ring.visible = true;
      this.#ring.position.x = group.position.x;
      this.#ring.scale.set(reachM + 0.3, 1, reachM + 1.6);
    }
  }

  dispose() {
    this.#controls.dispose();
    this.#renderer.dispose();
    this.#renderer.domElement.remove();
  }
}
