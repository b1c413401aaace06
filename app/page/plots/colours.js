// The colours of curves and of maps. A candidate has the same one wherever it appears.
import { range } from "../core/values.js";

export const INK = "#17203a";
const SERIES = ["#2457d6", "#e8710a", "#b5449f", "#0f9d76", "#d1a000", "#3aa6d9", "#8a5a44"];
export const HEAT = ["#0b0a2b", "#3b0f70", "#8c2981", "#de4968", "#fe9f6d", "#fcfdbf"];

export const colour = (index) => SERIES[index % SERIES.length];

const channels = (hex) => [1, 3, 5].map((at) => parseInt(hex.slice(at, at + 2), 16));

/** 256 opaque pixels, from dark to bright. */
export const HEAT_PIXELS = new Uint32Array(
  Uint8ClampedArray.from(
    range(256, (level) => {
      const place = (level / 256) * (HEAT.length - 1);
      const [from, to] = HEAT.slice(Math.floor(place)).map(channels);
      return [...from.map((value, index) => value + (place % 1) * (to[index] - value)), 255];
    }).flat(),
  ).buffer,
);
