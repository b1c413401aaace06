// The surface that spectra are shown and drawn on. It is plain SVG, unlike the other views' plots,
// because users draw and drag on it, and it must appear at once and follow a slider.
import { element, fill, setAttributes, svg, swatch } from "../shared/dom.js";
import { number } from "../shared/format.js";

const HEIGHT = 320;
const MARGIN = { left: 66, right: 16, top: 6, bottom: 44 };
const PX_PER_TICK = { x: 62, y: 36 };

export class Chart {
  #legend = element("span", { className: "row" });
  #readout = element("span");
  #axes = svg("g", {});
  #marks = svg("svg", {});
  surface = svg("svg", { width: "100%", height: HEIGHT, role: "img" }, this.#axes, this.#marks);
  #drawnAxes = "";
  #paths = new Map(); // By their values, so that only a curve that has changed is traced again.
  #picture = null;
  #width = 0;

  constructor(parent) {
    const above = element("div", { className: "legend hint" }, this.#readout, this.#legend);
    const whole = element("div", { className: "chart" }, above, this.surface);
    parent.append(whole);
    new ResizeObserver(([{ contentRect }]) => {
      this.#width = contentRect.width;
      this.#draw();
    }).observe(whole);
    this.surface.addEventListener("pointermove", (event) => {
      const point = this.pointAt(event);
      fill(this.#readout, point?.isInside && `${number(point.x, 4)}, ${number(point.y)}`);
    });
    this.surface.addEventListener("pointerleave", () => fill(this.#readout));
  }

  get yRange() {
    return this.#picture.y.range;
  }

  /**
   * A picture has axes `x` and `y`, each {title, range}, and `marks`, the last on top. A mark has
   * `x` and `y` values, which must not change later, a `colour`, and a line's `width` or none to
   * be filled. It may have an `opacity`, a CSS class as its `kind`, and a `name` for the legend.
   */
  show(picture) {
    this.#picture = picture;
    const named = picture.marks.filter((mark) => mark.name);
    const entry = (mark) => element("span", {}, swatch(mark.colour, mark.opacity), mark.name);
    fill(this.#legend, named.map(entry));
    this.#draw();
  }

  /** The pointer in the axes' units, kept within them, and the size of a pixel in those units. */
  pointAt({ clientX, clientY }) {
    if (!this.#picture) return null;
    const { left, top } = this.surface.getBoundingClientRect();
    const { x, y } = this.#scales;
    return {
      x: x.toValue(clientX - left),
      y: y.toValue(clientY - top),
      isInside: x.covers(clientX - left) && y.covers(clientY - top),
      pixel: { x: x.perPixel, y: y.perPixel },
      ends: this.#picture.x.range,
    };
  }

  get #scales() {
    return {
      x: scale(this.#picture.x, [MARGIN.left, this.#width - MARGIN.right]),
      y: scale(this.#picture.y, [HEIGHT - MARGIN.bottom, MARGIN.top]),
    };
  }

  #draw() {
    if (!this.#picture || !this.#width) return;
    const { x, y } = this.#scales;
    const axes = JSON.stringify([this.#picture.x, this.#picture.y, this.#width]);
    if (axes !== this.#drawnAxes) {
      this.#drawAxes(x, y);
      this.#drawnAxes = axes;
      this.#paths.clear();
    }
    const traced = this.#paths;
    this.#paths = new Map();
    const paths = this.#picture.marks.map((mark) => {
      const path = traced.get(mark.y) ?? svg("path", { d: trace(mark, x, y) });
      this.#paths.set(mark.y, path);
      return painted(path, mark);
    });
    // Paths that stay are not moved, so that the browser paints only what has changed.
    for (const old of [...this.#marks.children]) if (!paths.includes(old)) old.remove();
    paths.forEach((path, index) => {
      const next = this.#marks.children[index] ?? null;
      if (next !== path) this.#marks.insertBefore(path, next);
    });
  }

  #drawAxes(x, y) {
    const picture = this.#picture;
    const [[left, right], [bottom, top]] = [x.pixels, y.pixels];
    const [width, height] = [right - left, bottom - top];
    const frame = { x: left, y: top, width, height };
    const tick = (side, at, line, label, value) =>
      svg(
        "g",
        { class: `${side} tick`, transform: `translate(${at})` },
        svg("line", line),
        svg("text", label, number(value, 6)),
      );
    const yTitle = { class: "title", transform: `translate(13 ${top + height / 2}) rotate(-90)` };
    this.surface.ariaLabel = `${picture.y.title} against ${picture.x.title}`;
    setAttributes(this.#marks, { ...frame, viewBox: Object.values(frame).join(" ") });
    fill(
      this.#axes,
      ticks(picture.x, width / PX_PER_TICK.x).map((value) =>
        tick("x", [x.toPixel(value), bottom], { y2: -height }, { y: 17 }, value),
      ),
      ticks(picture.y, height / PX_PER_TICK.y).map((value) =>
        tick("y", [left, y.toPixel(value)], { x2: width }, { x: -7, y: 4 }, value),
      ),
      svg("rect", { class: "frame", ...frame }),
      svg("text", { class: "title", x: left + width / 2, y: HEIGHT - 6 }, picture.x.title),
      svg("text", yTitle, picture.y.title),
    );
  }
}

function scale({ range: [low, high] }, [start, end]) {
  const slope = (end - start) / (high - low || 1);
  return {
    pixels: [start, end],
    perPixel: Math.abs(1 / slope),
    toPixel: (value) => start + slope * (value - low),
    toValue: (pixel) => Math.min(Math.max(low + (pixel - start) / slope, low), high),
    covers: (pixel) => Math.abs(pixel - (start + end) / 2) < Math.abs(end - start) / 2 + 8,
  };
}

/** At most about this many multiples of 1, 2 or 5 times a power of ten. */
function ticks({ range: [low, high] }, most) {
  const least = (high - low) / Math.max(most, 3);
  if (!(least > 0)) return [low];
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  const [first, last] = [Math.ceil(low / step - 1e-9), Math.floor(high / step + 1e-9)];
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
}

/** A null value lifts the pen. A lone point shows as a dot. */
function trace({ x: xs, y: ys }, x, y) {
  const steps = ys.map((value, index) => {
    if (value === null) return "";
    const at = `${x.toPixel(xs[index]).toFixed(2)},${y.toPixel(value).toFixed(2)}`;
    return ys[index - 1] == null ? `M${at}h0` : `L${at}`;
  });
  return steps.join("");
}

function painted(path, { name = "", kind = "", colour, width, opacity = 1 }) {
  // Unlike `opacity`, these need no layer of their own.
  const paint = width
    ? { fill: "none", stroke: colour, "stroke-width": width, "stroke-opacity": opacity }
    : { fill: colour, "fill-opacity": opacity };
  return setAttributes(path, { "data-name": name, class: kind, ...paint });
}
