// A structure with one design's numbers put in, and the outlines of its shapes, in nm.
import { range } from "../core/values.js";
import { RADIAN } from "../shared/format.js";
import { evaluate } from "./expressions.js";

export const AIR = { n: 1 };
const MOST_LAYERS = 500;

function writtenOut(layers) {
  const parts = layers.flatMap((layer) => {
    if (!layer.layers) return [layer];
    const once = writtenOut(layer.layers);
    return range(Math.min(layer.repeat ?? 1, MOST_LAYERS), () => once).flat();
  });
  return parts.slice(0, MOST_LAYERS);
}

/** What a shape leaves out, it takes from its layer. */
export const shapesOf = (layer) =>
  layer.shape === "film" ? [] : (layer.shapes ?? [{}]).map((shape) => ({ ...layer, ...shape }));

/** The `layers` come top first. A size that is not yet a number counts as 0. */
export function geometryOf(simulator, design) {
  const value = (expression) => [evaluate(expression, design)].find(Number.isFinite) ?? 0;
  const size = (expression) => Math.max(value(expression), 0);
  const superstrate = simulator.superstrate ?? AIR;
  const layers = writtenOut(simulator.layers ?? []).map((layer) => ({
    thickness: size(layer.thickness_nm),
    stated: layer.thickness_nm,
    material: layer.shape === "film" ? layer.material : (layer.background ?? superstrate),
    shapes: shapesOf(layer).map((shape) => {
      const width = shape.width_nm ?? simulator.width_nm;
      const [x, y] = [shape.centre_nm].flat().map(value);
      return {
        kind: shape.shape,
        material: shape.material,
        width: size(width),
        length: size(shape.length_nm ?? width),
        arm: size(shape.arm_nm),
        radius: size(shape.corner_radius_nm),
        centre: [x, y ?? 0],
        rotation: value(shape.rotation_deg) * RADIAN,
        wall: (value(shape.wall_angle_deg) || 90) * RADIAN,
      };
    }),
  }));
  const shapes = layers.flatMap((layer) => layer.shapes);
  const [along, across = along] = [simulator.period_nm].flat().map(size);
  const second =
    simulator.lattice === "hexagonal" ? [along / 2, (along * Math.sqrt(3)) / 2] : [0, across];
  return {
    superstrate,
    substrate: simulator.substrate,
    layers,
    period: shapes.length ? along : 0,
    /** The lattice's vector that is not along x, if any shape needs one. */
    second: shapes.some(({ kind }) => kind !== "ridge") ? second : null,
  };
}

/** A shape's closed polygons, with its walls moved outwards by `grown`. One may be a hole. */
export function outlines(
  { kind, centre, rotation, radius, ...sizes },
  grown = 0,
  ridgeReach = 1e7,
) {
  const [a, b, arm] = [sizes.width, sizes.length, sizes.arm].map((x) => Math.max(x / 2 + grown, 0));
  const arc = (rx, ry) =>
    range(13, (i) => [rx * Math.cos((i * Math.PI) / 24), ry * Math.sin((i * Math.PI) / 24)]);
  const [inner, r] = [Math.max(a - 2 * arm, 0), Math.min(radius, a, b)];
  // Each polygon is given by its quarter in which x and y are positive.
  const quarters = {
    ridge: () => [[[a, ridgeReach]]],
    disc: () => [arc(a, b)],
    ring: () => [arc(a, a), arc(inner, inner)],
    rectangle: () => [arc(r, r).map(([x, y]) => [a - r + x, b - r + y])],
    cross: () => [[[a, arm], [arm, arm], [arm, b]]], // prettier-ignore
  };
  const [cos, sin] = [Math.cos(rotation), Math.sin(rotation)];
  return quarters[kind]().map((quarter) => {
    const half = [...quarter, ...quarter.map(([x, y]) => [-x, y]).reverse()];
    const whole = [...half, ...half.map(([x, y]) => [-x, -y])];
    return whole.map(([x, y]) => [centre[0] + cos * x - sin * y, centre[1] + sin * x + cos * y]);
  });
}

/** Where a line along x enters and leaves some polygons, in order. */
export function crossings(polygons, y) {
  const xs = polygons.flatMap((polygon) =>
    polygon.flatMap(([x1, y1], index) => {
      const [x0, y0] = polygon.at(index - 1);
      return y0 > y === y1 > y ? [] : [x0 + ((x1 - x0) * (y - y0)) / (y1 - y0)];
    }),
  );
  return xs.sort((a, b) => a - b);
}
