// Curves against an axis. Pointing reads a point's exact value, and the legend hides a curve.
import { h } from "../core/dom.js";
import { look } from "../core/looks.js";
import { extent, isEqual } from "../core/values.js";
import { button } from "../shared/fields.js";
import { number } from "../shared/format.js";
import { swatch } from "../shared/parts.js";
import { dragging } from "../shared/pointer.js";
import { pathOf } from "./paths.js";
import { scale, ticks } from "./scales.js";

const MARGIN = { left: 62, right: 14, top: 6, bottom: 42 };
const PX_PER_TICK = { x: 70, y: 36 };
const SLACK_PX = 4; // A shorter drag is a click.

/**
 * Axes `x` and `y` are each {title, range, isLog}. A mark, the last on top, has `x` and `y` values,
 * a `colour`, and a line's `width`, or none to be filled. It may have a `name` for the legend, an
 * `opacity`, `dashes`, a `wrap` that it jumps by, a `label` at its last point, `isDots`,
 * `isUnlisted` and `isStale`.
 *
 * A drag zooms, unless `onDrag(point)` returns a function that takes each further point.
 * `onClick(point)` gets a click. A point has `x`, `y` and `perPixel`, in the axes' units.
 */
export function chart({ id, x: whole, y, marks, height = 230, onDrag, onClick }) {
  const seen = look(`chart ${id}`).or({});
  const { width = 600, zoom, pointer, selection, hidden = {} } = seen.value;
  const isZoomed = isEqual(zoom?.of, whole.range);
  const x = isZoomed ? { ...whole, range: zoom.range } : whole;
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const [top, bottom] = [MARGIN.top, height - MARGIN.bottom];
  const frame = { x: left, y: top, width: right - left, height: bottom - top };
  const scales = { x: scale(x, [left, right]), y: scale(y, [bottom, top]) };
  const visible = marks.filter(({ name }) => hidden[name] !== true);

  function pointAt(surface, { clientX, clientY }) {
    const box = surface.getBoundingClientRect();
    const perPixel = (axis, px) => (axis.range[1] - axis.range[0]) / px;
    return {
      x: scales.x.toValue(clientX - box.left),
      y: scales.y.toValue(clientY - box.top),
      perPixel: { x: perPixel(x, frame.width), y: perPixel(y, frame.height) },
    };
  }

  function startDrag(down) {
    const surface = down.currentTarget;
    const start = pointAt(surface, down);
    const edit = onDrag?.(start);
    let span = null;
    return {
      move(event) {
        const movedPx = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY);
        if (!span && movedPx < SLACK_PX) return;
        const point = pointAt(surface, event);
        span = extent([start.x, point.x]);
        if (edit) edit(point);
        else seen.merge({ selection: span });
      },
      end() {
        seen.merge({ selection: null, wasDragged: span !== null });
        if (span && !edit && span[1] > span[0])
          seen.merge({ zoom: { of: whole.range, range: span } });
      },
    };
  }

  const read = pointer && !selection && nearest(visible, pointer);
  const resetZoom = () => seen.at("zoom").remove();
  const surface = {
    ...dragging(startDrag, { edits: Boolean(onDrag) }),
    width: "100%",
    height,
    role: "img",
    "aria-label": `${y.title} against ${x.title}`,
    onpointermove: (event) => seen.merge({ pointer: pointAt(event.currentTarget, event) }),
    onpointerleave: () => seen.merge({ pointer: null, wasDragged: false }),
    onclick: (event) => seen.value.wasDragged || onClick?.(pointAt(event.currentTarget, event)),
    ondblclick: resetZoom,
  };
  return h(
    "div.chart",
    { key: id, "data-chart": id, measure: seen.at("width").set },
    h(
      "div.legend.hint",
      h("span.readout", read && `${read.name}: ${number(read.y, 4)} at ${number(read.x, 6)}`),
      h(
        "span.row",
        isZoomed && button("Zoom out", resetZoom, { class: "link" }),
        legend(marks, seen.at("hidden")),
      ),
    ),
    h(
      "svg",
      surface,
      axes(x, y, scales, frame),
      h(
        "svg",
        { ...frame, viewBox: Object.values(frame).join(" ") },
        visible.map((mark) => painted(mark, scales)),
        selection && selected(selection.map(scales.x.toPixel), frame),
        read &&
          h("circle", {
            cx: scales.x.toPixel(read.x),
            cy: scales.y.toPixel(read.y),
            r: 4,
            fill: read.colour,
          }),
      ),
    ),
  );
}

const selected = ([start, end], frame) =>
  h("rect.selection", { ...frame, x: start, width: end - start });

/** `hidden` is a cursor at {name: true}. */
export const legend = (marks, hidden) =>
  marks
    .filter(({ name, isUnlisted }) => name && !isUnlisted)
    .map(({ name, colour, opacity }) => {
      const isHidden = hidden.at(name);
      const toggle = () => isHidden.set(!isHidden.value);
      return button([swatch(colour, opacity), name], toggle, {
        "aria-pressed": `${!isHidden.value}`,
      });
    });

/** The named line that is closest to a point, at its own nearest point along the axis. */
function nearest(marks, { x, y }) {
  const points = marks
    .filter(({ name, width, isStale }) => name && width && !isStale)
    .map(({ name, colour, x: xs, y: ys }) => {
      const index = xs.reduce(
        (best, at, i) => (Math.abs(at - x) < Math.abs(xs[best] - x) ? i : best),
        0,
      );
      return { name, colour, x: xs[index], y: ys[index] };
    })
    .filter((point) => point.y != null);
  return points.sort((a, b) => Math.abs(a.y - y) - Math.abs(b.y - y))[0];
}

function axes(x, y, scales, frame) {
  const bottom = frame.y + frame.height;
  const tick = (side, at, line, label, value) =>
    h(
      `g.tick.${side}`,
      { transform: `translate(${at})` },
      h("line", line),
      h("text", label, number(value, 7)),
    );
  return h(
    "g",
    ticks(x, frame.width / PX_PER_TICK.x).map((value) =>
      tick("x", [scales.x.toPixel(value), bottom], { y2: -frame.height }, { y: 16 }, value),
    ),
    ticks(y, frame.height / PX_PER_TICK.y).map((value) =>
      tick("y", [frame.x, scales.y.toPixel(value)], { x2: frame.width }, { x: -6, y: 4 }, value),
    ),
    h("rect.frame", frame),
    h("text.title", { x: frame.x + frame.width / 2, y: bottom + 36 }, x.title),
    h(
      "text.title",
      { transform: `translate(12 ${frame.y + frame.height / 2}) rotate(-90)` },
      y.title,
    ),
  );
}

function painted(mark, scales) {
  const { name, colour, width, opacity = 1, dashes, label, isStale } = mark;
  // Unlike `opacity`, these need no layer of their own.
  const paint = width
    ? { fill: "none", stroke: colour, "stroke-width": width, "stroke-opacity": opacity }
    : { fill: colour, "fill-opacity": opacity };
  const shared = { class: isStale && "stale", "data-name": name };
  const end = label && {
    x: scales.x.toPixel(mark.x.at(-1)) + 4,
    y: scales.y.toPixel(mark.y.at(-1)) + 13,
  };
  return [
    h("path", { d: pathOf(mark, scales), "stroke-dasharray": dashes, ...paint, ...shared }),
    label && h("text.label", { ...end, fill: colour, class: shared.class }, label),
  ];
}
