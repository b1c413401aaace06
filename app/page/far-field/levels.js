// How amplitudes are shown: as they are, or in dB down to a floor below the peak.
import { byId, chosen } from "../shared/dom.js";

const SPAN_DB = 50;

/** `of` gives an amplitude's level. */
export function levelsUpTo(peak, unit = "µm") {
  if (chosen(byId("scale")) === "linear") {
    return { title: `|F| (${unit})`, range: [0, 1.05 * (peak || 1)], of: Number };
  }
  const top = Math.ceil(20 * Math.log10(peak || 1));
  const of = (amplitude) => Math.max(20 * Math.log10(amplitude), top - SPAN_DB);
  return { title: `|F| (dB re 1 ${unit})`, range: [top - SPAN_DB, top], of };
}
