// What a problem's spectra are. Its only response may have an empty name.
import { extent, own } from "../core/values.js";
import { convert, readable } from "../shared/units.js";

export const responsesOf = ({ responses, quantities, quantity }) =>
  (responses.length ? responses : [""]).map((name, index) => ({
    name,
    quantity: quantities?.[index] ?? quantity,
  }));

/** Undefined if the spectrum has no such response, as when it is for other inputs. */
export function valuesOf(spectrum, name) {
  if (Array.isArray(spectrum)) return name ? undefined : spectrum;
  return own(spectrum, name);
}

/** The problem's axis as the page shows it: rising, and in a unit that is easy to read. */
export function axisOf({ axis, axis_unit }) {
  const { unit } = readable(axis_unit, extent(axis)[1]);
  return { unit, points: axis.map((x) => convert(x, axis_unit, unit)).sort((a, b) => a - b) };
}
