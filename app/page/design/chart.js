// The surface that spectra are shown and drawn on. It is plain SVG, unlike the other views' plots,
// because it must appear at once and follow a slider, and Plotly takes a second to start.
import { element, fill, svg, swatch } from "../shared/dom.js";
import { number } from "../shared/format.js";

const HEIGHT = 320;
const MARGIN = { left: 60, right: 16, top: 6, bottom: 44 };
const PX_PER_TICK = { x: 90, y: 45 };

export class Chart {
  surface = svg("svg", { width: "100%", height: HEIGHT, role: "img" });
  #legend = element("span", { className: "row" });
  #readout = element("span");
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
   * A picture has axes `x` and `y`, each {title, range}, and `marks`, the last on top.
   * A mark has `x` and `y` values, a `colour`, a line's `width` or none to be filled, an `opacity`,
   * and a `name` if it is in the legend.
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
      x: scale(this.#picture.x.range, [MARGIN.left, this.#width - MARGIN.right]),
      y: scale(this.#picture.y.range, [HEIGHT - MARGIN.bottom, MARGIN.top]),
    };
  }

  #draw() {
    if (!this.#picture || !this.#width) return;
    const picture = this.#picture;
    const { x, y } = this.#scales;
    const [[left, right], [bottom, top]] = [x.pixels, y.pixels];
    const [width, height] = [right - left, bottom - top];
    const frame = { x: left, y: top, width, height, viewBox: `${left} ${top} ${width} ${height}` };
    const xTicks = ticks(picture.x.range, width / PX_PER_TICK.x).map((value) =>
      svg(
        "g",
        { class: "x tick", transform: `translate(${x.toPixel(value)} ${bottom})` },
        svg("line", { y2: -height }),
        svg("text", { y: 17 }, number(value, 6)),
      ),
    );
    const yTicks = ticks(picture.y.range, height / PX_PER_TICK.y).map((value) =>
      svg(
        "g",
        { class: "y tick", transform: `translate(${left} ${y.toPixel(value)})` },
        svg("line", { x2: width }),
        svg("text", { x: -7, y: 4 }, number(value, 6)),
      ),
    );
    const yTitle = { class: "title", transform: `translate(14 ${top + height / 2}) rotate(-90)` };
    this.surface.ariaLabel = `${picture.y.title} against ${picture.x.title}`;
    fill(
      this.surface,
      xTicks,
      yTicks,
      svg("rect", { class: "frame", x: left, y: top, width, height }),
      svg("text", { class: "title", x: left + width / 2, y: HEIGHT - 6 }, picture.x.title),
      svg("text", yTitle, picture.y.title),
      svg(
        "svg",
        frame,
        picture.marks.map((mark) => drawMark(mark, x, y)),
      ),
    );
  }
}

function scale([low, high], [start, end]) {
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
function ticks([low, high], most) {
  const least = (high - low) / Math.max(most, 3);
  if (!(least > 0)) return [low];
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  const [first, last] = [Math.ceil(low / step - 1e-9), Math.floor(high / step + 1e-9)];
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
}

/** A null value lifts the pen. */
function drawMark({ name = "", x: xs, y: ys, colour, width, opacity = 1 }, x, y) {
  const steps = ys.map((value, index) => {
    if (value === null) return "";
    const pen = ys[index - 1] == null ? "M" : "L";
    return `${pen}${x.toPixel(xs[index]).toFixed(2)},${y.toPixel(value).toFixed(2)}`;
  });
  const paint = width ? { fill: "none", stroke: colour, "stroke-width": width } : { fill: colour };
  return svg("path", { d: steps.join(""), "data-name": name, opacity, ...paint });
}
