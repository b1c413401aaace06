// Units of an axis or a length, and the one in which a number is easiest to read.
import { rounded } from "./format.js";

const NM_PER_UNIT = { nm: 1, um: 1e3, mm: 1e6, m: 1e9 };
const HZ_PER_UNIT = { Hz: 1, GHz: 1e9, THz: 1e12 };
const LIGHT_NM_HZ = 299_792_458e9;
const HZ_PER_EV = 1.602176634e-19 / 6.62607015e-34;

/** An angle is no wavelength, so it stays as it is. */
export function convert(value, unit, newUnit) {
  if (unit === newUnit || unit === "deg" || newUnit === "deg") return value;
  const hzPer = (each) => HZ_PER_UNIT[each] ?? HZ_PER_EV;
  const nm = NM_PER_UNIT[unit] ? value * NM_PER_UNIT[unit] : LIGHT_NM_HZ / (value * hzPer(unit));
  const result = NM_PER_UNIT[newUnit]
    ? nm / NM_PER_UNIT[newUnit]
    : LIGHT_NM_HZ / nm / hzPer(newUnit);
  return rounded(result, 14);
}

/** Returns the `unit` to show values of this size in, and the `factor` that takes them there. */
export function readable(unit, size) {
  const family = [NM_PER_UNIT, HZ_PER_UNIT].find((each) => Object.hasOwn(each, unit));
  const fits = (value) => Math.abs(value) >= 0.1 && Math.abs(value) < 1e5;
  if (!family || fits(size)) return { unit, factor: 1 };
  const choices = Object.keys(family).map((each) => ({
    unit: each,
    factor: family[unit] / family[each],
  }));
  return choices.findLast(({ factor }) => Math.abs(size * factor) >= 1) ?? choices[0];
}
