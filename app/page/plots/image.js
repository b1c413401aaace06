// A grid of values as a picture, with its colour bar. Pointing reads the nearest value.
import { h } from "../core/dom.js";
import { look } from "../core/looks.js";
import { clamp, extent } from "../core/values.js";
import { number } from "../shared/format.js";
import { sharesIn } from "../shared/pointer.js";
import { colourBar, paintHeat } from "./heat.js";

const [HEIGHT_PX, LEAST_ASPECT, MOST_ASPECT] = [260, 0.6, 2.5];

/**
 * `values` has a row for each of `y`. Each axis is {name, unit, places}, evenly spaced and rising.
 * `range` is that of the colours, and `lines` are lists of [x, y] to draw on top.
 */
export function image({ id, title, x, y, values, range, lines = [], note }) {
  const [[left, right], [bottom, top]] = [x.places, y.places].map(extent);
  const aspect = clamp((right - left) / (top - bottom) || 1, LEAST_ASPECT, MOST_ASPECT);
  const pointer = look(`image ${id}`);
  const surface = {
    viewBox: [left, -top, right - left, top - bottom].join(" "),
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": title,
    onpointermove: (event) => pointer.set(sharesIn(event.currentTarget, event)),
    onpointerleave: pointer.remove,
  };
  const size = [x.places.length, y.places.length];
  const paint = (canvas) =>
    paintHeat(canvas, size, range, (column, row) => values[row][column] ?? NaN);
  const [column, row] = (pointer.value ?? []).map((share, side) =>
    clamp(Math.floor(share * size[side]), 0, size[side] - 1),
  );
  const at = ({ name, unit, places }, index) => `${name} = ${number(places[index])} ${unit}`.trim();
  const span = ({ name, unit, places }) =>
    `${name} from ${extent(places)
      .map((end) => number(end))
      .join(" to ")} ${unit}`.trim();
  return h(
    "figure",
    { id },
    h(
      "div.map",
      { style: `aspect-ratio: ${aspect}; max-width: ${aspect * HEIGHT_PX}px` },
      h("canvas", { paint, from: [values] }),
      h(
        "svg",
        surface,
        lines.map((line) => h("polyline", { points: line.map(([u, v]) => [u, -v]).join(" ") })),
      ),
    ),
    colourBar(title, range),
    h(
      "figcaption",
      pointer.value
        ? `${number(values[row][column])} at ${at(x, column)}, ${at(y, row)}`
        : [note, `${span(x)} across, and ${span(y)} upwards.`],
    ),
  );
}
