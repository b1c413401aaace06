// Values as colours: a picture, and the bar that explains it.
import { h } from "../core/dom.js";
import { clamp } from "../core/values.js";
import { number } from "../shared/format.js";
import { HEAT, HEAT_PIXELS } from "./colours.js";
import { ticks } from "./scales.js";

/** Fills a canvas from `valueAt(column, row)`, with row 0 lowest. NaN leaves a pixel clear. */
export function paintHeat(canvas, [width, height], [low, high], valueAt) {
  Object.assign(canvas, { width, height });
  const image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer);
  for (let row = 0; row < height; row++) {
    for (let column = 0; column < width; column++) {
      const level = Math.round((255 * (valueAt(column, row) - low)) / (high - low || 1));
      pixels[(height - 1 - row) * width + column] = HEAT_PIXELS[clamp(level, 0, 255)] ?? 0;
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
}

export function colourBar(title, [low, high]) {
  const labels = ticks({ range: [low, high] }, 6).map((value) =>
    h("span", { style: `left: ${(100 * (value - low)) / (high - low || 1)}%` }, number(value)),
  );
  const style = `background: linear-gradient(to right, ${HEAT.join()})`;
  return h("div.colour-bar.hint", h("span", title), h("div", { style }, labels));
}
