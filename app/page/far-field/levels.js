// How amplitudes are shown: as they are, or in dB down to a floor below the peak.
import { byId, chosen } from "../shared/dom.js";

const SPAN_DB = 50;

/** `of` gives an amplitude's level, and `share` a level's place in the range, from 0 to 1. */
export function levelsUpTo(peak, unit = "µm") {
  const top = Math.ceil(20 * Math.log10(peak || 1));
  const { title, range, of } =
    chosen(byId("scale")) === "linear"
      ? { title: `|F| (${unit})`, range: [0, 1.05 * (peak || 1)], of: Number }
      : {
          title: `|F| (dB re 1 ${unit})`,
          range: [top - SPAN_DB, top],
          of: (amplitude) => 20 * Math.log10(amplitude),
        };
  const [low, high] = range;
  return { title, range, of, share: (level) => Math.max((level - low) / (high - low), 0) };
}
