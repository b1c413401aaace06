// How amplitudes are shown: as they are, or in dB down to a floor below the peak.
import { number } from "../shared/format.js";

const SPAN_DB = 50;

/** `of` gives an amplitude's level, and `text` says it exactly. */
export function levelsUpTo(peak, scale, unit = "µm") {
  const decibels = (amplitude) => 20 * Math.log10(amplitude);
  const text = (amplitude) => `${number(amplitude, 4)} ${unit}`;
  if (scale === "linear")
    return { title: `|F| (${unit})`, range: [0, 1.05 * (peak || 1)], of: Number, text };
  const top = Math.ceil(decibels(peak || 1));
  return {
    title: `|F| (dB re 1 ${unit})`,
    range: [top - SPAN_DB, top],
    of: (amplitude) => Math.max(decibels(amplitude), top - SPAN_DB),
    text: (amplitude) => `${text(amplitude)} (${number(decibels(amplitude))} dB)`,
  };
}
