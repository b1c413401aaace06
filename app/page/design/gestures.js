// Turns drags on a response's chart into changes of the target.
import { clamp, extent, own } from "../core/values.js";
import { isPhase, rounded } from "../shared/format.js";
import { stroked } from "./target.js";

const REACH_PX = 8;

/** Returns a chart's `onDrag`, which gives null for a drag that should zoom. */
export const editing = (study, response) => (start) => {
  // The chart has room above 1, which a fraction of the power cannot use.
  const highest = response.quantity === "other" || isPhase(response.quantity) ? Infinity : 1;
  const ends = extent(study.axis.points);
  const tidy = ({ x, y, perPixel }) => ({
    x: clamp(
      rounded(x, 2 + Math.max(Math.ceil(Math.log10(Math.abs(x) / perPixel.x / 10)), 0)),
      ...ends,
    ),
    y: rounded(Math.min(y, highest), 3),
  });
  const tool = { draw: pen, min: newBand, max: newBand }[study.tool.value];
  const move =
    grabBand(study.target, response.name, start, tidy, ends) ??
    tool?.(study, response, tidy(start));
  return move && ((point) => move(tidy(point), point));
};

function pen({ target, curves, axis, measured }, { name }, start) {
  let [last, curve] = [start, own(curves, name)];
  return (point) => {
    curve = stroked(curve, axis.points, last, (last = point));
    target.at("curves").at(name).set(curve);
    if (measured.response === name) measured.close(); // The curve is no longer the file's.
  };
}

function newBand({ target, tool }, { name, quantity }, start) {
  const { bands } = target.value;
  // A phase's band is an arc, which needs both of its ends.
  const arc = isPhase(quantity) && { min: -180, max: 180 };
  return ({ x }) => {
    const [from, to] = extent([start.x, x]);
    const band = {
      start: from,
      end: to,
      ...arc,
      [tool.value]: start.y,
      response: name || undefined,
    };
    target.merge({ bands: [...bands, band] });
  };
}

/** A limit's line moves as a whole, or stretches when it is held by an end. */
function grabBand(target, name, { x, y, perPixel }, tidy, ends) {
  for (const band of target.at("bands").map((each) => each)) {
    const { start, end, response = "" } = band.value;
    const limit = ["min", "max"].find(
      (key) => Math.abs(band.value[key] - y) < REACH_PX * perPixel.y,
    );
    if (response !== name || !limit) continue;
    const side = ["start", "end"].find(
      (key) => Math.abs(band.value[key] - x) < REACH_PX * perPixel.x,
    );
    if (side) return (point) => band.merge({ [side]: point.x });
    if (!((x - start) * (x - end) <= 0)) continue;
    return (point, exact) => {
      const shift = clamp(
        exact.x - x,
        ends[0] - Math.min(start, end),
        ends[1] - Math.max(start, end),
      );
      const shifted = (at) => tidy({ ...exact, x: at + shift }).x;
      band.merge({ start: shifted(start), end: shifted(end), [limit]: point.y });
    };
  }
  return null;
}
