// The machines, in metres: x along the line, y up from the pass line, z towards the operator.
import { THREE } from "nicegui-scene";

export const FLOOR_M = -2.9;
export const PAINT = 0x9aa7b3;
const material = (color, metalness, roughness) => new THREE.MeshStandardMaterial({ color, metalness, roughness });
const BRIGHT = material(0xffffff, 0.25, 0.25);
const STEEL = material(0xc6ced5, 0.25, 0.35);
const DARK = material(0x59646f, 0.2, 0.7);
const MOTOR = material(0x6d7a86, 0.2, 0.55);

function part(parent, geometry, surface, x = 0, y = 0, z = 0) {
  const mesh = new THREE.Mesh(geometry, surface);
  mesh.position.set(x, y, z);
  mesh.castShadow = mesh.receiveShadow = !surface.transparent;
  parent.add(mesh);
  return mesh;
}

const box = (...sizes) => new THREE.BoxGeometry(...sizes);
const upright = (radius, height) => new THREE.CylinderGeometry(radius, radius, height, 20);
const across = (radius, length, sides = 32) => new THREE.CylinderGeometry(radius, radius, length, sides).rotateX(Math.PI / 2);

function rounded(path, halfWidth, bottom, top, corner) {
  path.moveTo(-halfWidth, bottom).lineTo(halfWidth, bottom).lineTo(halfWidth, top - corner);
  path.quadraticCurveTo(halfWidth, top, halfWidth - corner, top).lineTo(corner - halfWidth, top);
  return path.quadraticCurveTo(-halfWidth, top, -halfWidth, top - corner);
}

function roll(group, radius, barrel, neck, y, surface) {
  const mesh = part(group, across(radius, barrel), surface, 0, y);
  part(mesh, across(0.58 * radius, neck, 20), STEEL);
  part(mesh, box(radius, 0.16 * radius, 0.04), DARK, 0, 0, neck / 2); // the key, by which one sees it turn
  return { mesh, radius, way: Math.sign(y) };
}

export function stand(station, layout) {
  const group = new THREE.Group();
  const [work, backup] = [station.work_roll_mm / 2000, station.backup_roll_mm / 2000];
  const [barrel, side] = [layout.backup_barrel_mm / 1000, layout.bearing_span_mm / 2000];
  const [workY, backupY, stack] = [0.03 + work, 0.03 + 2 * work + backup, 0.03 + 2 * (work + backup)];
  const paint = material(PAINT, 0.15, 0.6);
  // The operator's housing is drawn as glass, or it would hide the rolls.
  const glass = Object.assign(material(PAINT, 0, 0.5), { transparent: true, opacity: 0.14, depthWrite: false });

  const [half, top] = [backup + 0.62, stack + 1.55];
  const outline = rounded(new THREE.Shape(), half, FLOOR_M, top, 0.7);
  outline.holes.push(rounded(new THREE.Path(), backup + 0.06, Math.max(-stack - 0.1, FLOOR_M + 0.15), stack + 0.65, 0.2));
  const housing = new THREE.ExtrudeGeometry(outline, { depth: 0.6, bevelEnabled: false, curveSegments: 6 }).translate(0, 0, -0.3);
  part(group, housing, paint, 0, 0, -side);
  const edges = new THREE.LineBasicMaterial({ color: 0xaab5bf, transparent: true, opacity: 0.35 });
  part(group, housing, glass, 0, 0, side).add(new THREE.LineSegments(new THREE.EdgesGeometry(housing, 30), edges));
  part(group, box(1.3, 0.55, 2 * side + 0.7), paint, 0, top - 0.1);
  part(group, box(2 * half + 0.5, 0.2, 2 * side + 1.3), DARK, 0, FLOOR_M + 0.1);

  const rolls = [];
  for (const way of [1, -1]) {
    rolls.push(roll(group, work, layout.work_barrel_mm / 1000, 2 * side + 0.8, way * workY, BRIGHT));
    rolls.push({ ...roll(group, backup, barrel, 2 * side + 0.7, way * backupY, STEEL), way: -way });
    part(group, box(2 * backup, 1.7 * backup, 0.5), DARK, 0, way * backupY, -side);
    part(group, across(0.17, 3.4, 12), STEEL, 0, way * workY, -side - 2);
    part(group, upright(0.42, 0.75), DARK, 0, stack + 0.3, way * side); // the gap's cylinders
    part(group, upright(0.3, 0.5), STEEL, 0, top + 0.4, way * side);
  }
  part(group, box(1.7, 1.1 - FLOOR_M, 1.5), MOTOR, 0, (FLOOR_M + 1.1) / 2, -side - 4.2); // the pinion stand
  part(group, across(0.2, 1.2, 12), STEEL, 0, -0.7, -side - 5.4);
  part(group, across(1.15, 2.8), MOTOR, 0, -0.7, -side - 7.2);
  part(group, box(2.2, -1.3 - FLOOR_M, 3), DARK, 0, (FLOOR_M - 1.3) / 2, -side - 7.2);

  const parts = { group, paints: [paint, glass], rolls, topM: top + 0.9, reachM: half + 1.1 };
  const middle = layout.stand_spacing_m / 2;
  if (station.has_looper) {
    parts.looper = new THREE.Group();
    parts.looper.position.set(middle - 0.9 * layout.looper_arm_m, -0.16, 0);
    group.add(parts.looper);
    part(parts.looper, across(0.14, barrel), BRIGHT, layout.looper_arm_m);
    part(parts.looper, across(0.07, barrel + 0.5, 10), DARK);
    for (const z of [-1, 1].map((way) => way * (barrel / 2 + 0.08))) {
      part(parts.looper, box(layout.looper_arm_m + 0.2, 0.14, 0.1), STEEL, layout.looper_arm_m / 2, 0, z);
      part(group, box(0.2, -0.16 - FLOOR_M, 0.16), DARK, parts.looper.position.x, (FLOOR_M - 0.16) / 2, z);
    }
  }
  if (station.has_spray) {
    const x = middle + 0.65;
    part(group, across(0.08, barrel + 1, 10), STEEL, x, 1.25, -0.5);
    part(group, upright(0.08, 1.25 - FLOOR_M), STEEL, x, (1.25 + FLOOR_M) / 2, -barrel / 2 - 1);
    const water = new THREE.MeshBasicMaterial({ color: 0xcfe6f5, transparent: true, depthWrite: false });
    const fan = new THREE.ExtrudeGeometry(new THREE.Shape().moveTo(0, 1.2).lineTo(-0.3, 0.08).lineTo(0.3, 0.08), { depth: 0.8 * barrel, bevelEnabled: false });
    parts.spray = part(group, fan, water, x, 0, -0.4 * barrel);
  }
  return parts;
}

/** The exit gauges' frame round the strip, or the entry pyrometer on its mast. */
export function gauge(station, layout) {
  const group = new THREE.Group();
  const paint = material(PAINT, 0.15, 0.6);
  const reach = layout.backup_barrel_mm / 2000 + 0.9;
  const [thick, height] = station.kind === "exit" ? [1.1, 2.1] : [0.3, 2.6];
  part(group, box(thick, height - FLOOR_M, thick), paint, 0, (height + FLOOR_M) / 2, -reach - thick / 2);
  part(group, box(thick, 0.6 * thick, reach + thick + 0.5), paint, 0, height, (0.5 - reach - thick) / 2);
  part(group, upright(0.24, 0.6), DARK, 0, height - 0.5);
  if (station.kind === "exit") part(group, box(thick, 0.6, reach + 0.9), paint, 0, -1.1, (0.9 - reach) / 2);
  const light = new THREE.MeshBasicMaterial({ color: 0xffffff, transparent: true, opacity: 0.14, depthWrite: false });
  const beam = part(group, new THREE.ConeGeometry(0.3 * thick, height - 0.8, 16), light, 0, (height - 0.8) / 2);
  return { group, paints: [paint], rolls: [], beam, topM: height + 0.8, reachM: 2.2 };
}

export function rollerTable(fromM, toM, layout) {
  const group = new THREE.Group();
  const [length, barrel] = [toM - fromM, layout.backup_barrel_mm / 1000];
  const repeat = (geometry, surface, pitch, y) => {
    const mesh = new THREE.InstancedMesh(geometry, surface, Math.max(1, Math.floor(length / pitch) + 1));
    for (let index = 0; index < mesh.count; index++) mesh.setMatrixAt(index, new THREE.Matrix4().setPosition(fromM + index * pitch, y, 0));
    mesh.castShadow = true;
    group.add(mesh);
  };
  repeat(across(0.17, barrel + 0.2, 12), STEEL, 0.75, -0.21);
  repeat(box(0.25, -0.5 - FLOOR_M, barrel + 0.4), DARK, 4.5, (FLOOR_M - 0.5) / 2);
  for (const way of [-1, 1]) part(group, box(length + 0.5, 0.4, 0.16), DARK, (fromM + toM) / 2, -0.33, way * (barrel / 2 + 0.18));
  return group;
}
