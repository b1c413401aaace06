// What the user asks for: {unit, curves, bands, resonances}. `curves` has {x, y} by response, with
// x rising, and with y null where the response is free.
import { extent, mapValues, pick } from "../core/values.js";
import { convert } from "../shared/units.js";

export const emptyTarget = (unit) => ({ unit, curves: {}, bands: [], resonances: [] });

export function curveOf(xs, ys) {
  const order = [...xs.keys()].sort((a, b) => xs[a] - xs[b]);
  return { x: order.map((index) => xs[index]), y: order.map((index) => ys[index]) };
}

/** The same target on an axis in another unit. */
export function inUnit(target, unit) {
  if (target.unit === unit) return target;
  const moved = (x) => x && convert(x, target.unit, unit);
  const widened = (centre) => (width) =>
    width && Math.abs(moved(centre + width / 2) - moved(centre - width / 2));
  return {
    unit,
    curves: mapValues(target.curves, ({ x, y }) => curveOf(x.map(moved), y)),
    bands: target.bands.map((band) => {
      const [start, end] = [band.start, band.end].map(moved).sort((a, b) => a - b);
      return { ...band, start, end };
    }),
    resonances: target.resonances.map(({ centre, ...widths }) => ({
      centre: moved(centre),
      ...mapValues(widths, widened(centre)),
    })),
  };
}

/** Sets a curve along a straight stroke. Beyond its own range, it gains the axis's points. */
export function stroked(curve = { x: [], y: [] }, points, from, to) {
  const [low, high] = extent(curve.x);
  const [before, after] = [
    points.filter((x) => x < low),
    points.filter((x) => x >= low && x > high),
  ];
  const x = [...before, ...curve.x, ...after];
  const y = [...before.map(() => null), ...curve.y, ...after.map(() => null)];
  const nearest = (at) =>
    x.reduce((best, each, i) => (Math.abs(each - at) < Math.abs(x[best] - at) ? i : best), 0);
  const [first, last] = [nearest(from.x), nearest(to.x)];
  for (let index = Math.min(first, last); index <= Math.max(first, last); index++) {
    const share = first === last ? 1 : (x[index] - x[first]) / (x[last] - x[first]);
    y[index] = from.y + share * (to.y - from.y);
  }
  return { x, y };
}

/** Interpolates a curve. It is null where the curve is free. */
function valueAt({ x, y }, at) {
  const next = x.findIndex((each) => each >= at);
  if (x[next] === at) return y[next];
  if (y[next] == null || y[next - 1] == null) return null;
  return y[next - 1] + ((y[next] - y[next - 1]) * (at - x[next - 1])) / (x[next] - x[next - 1]);
}

/** The fields of a request for these responses. They share one axis, where all of them are set. */
export function curveFields(curves, names) {
  const wanted = pick(curves, names);
  const [first] = Object.values(wanted);
  if (!first) return {};
  const values = mapValues(wanted, (curve) =>
    curve === first ? curve.y : first.x.map((x) => valueAt(curve, x)),
  );
  const isSet = (_, index) => Object.values(values).every((each) => each[index] !== null);
  const spectra = mapValues(values, (each) => each.filter(isSet));
  return { axis: first.x.filter(isSet), spectrum: spectra[""] ?? spectra };
}

/** A band counts once it has a limit. */
export const hasLimit = ({ min, max }) => min != null || max != null;
