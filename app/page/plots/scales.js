// From values to pixels, and the ticks of an axis.
import { clamp, extent, range } from "../core/values.js";

/** An axis has a `range`, and is logarithmic if `isLog`. */
export function scale({ range: [low, high], isLog }, [start, end]) {
  const [warp, unwarp] = isLog ? [(x) => Math.log(Math.max(x, 1e-99)), Math.exp] : [Number, Number];
  const slope = (end - start) / (warp(high) - warp(low) || 1);
  return {
    key: [low, high, isLog, start, end].join(),
    toPixel: (value) => start + slope * (warp(value) - warp(low)),
    toValue: (pixel) => clamp(unwarp(warp(low) + (pixel - start) / slope), low, high),
  };
}

/** The least of 1, 2 or 5 times a power of ten that is at least this. */
export function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

/** At most about this many round values. */
export function ticks({ range: [low, high], isLog }, most) {
  if (!(high > low)) return [low];
  if (isLog && high > 10 * low) {
    const decades = Math.log10(high / low);
    const [first, stride] = [Math.floor(Math.log10(low)), Math.ceil(decades / most)];
    const powers = range(Math.ceil(decades) + 2, (index) => 10 ** (first + index * stride));
    const values = 2 * decades < most ? powers.flatMap((power) => [power, 3 * power]) : powers;
    return values.filter((value) => value >= low && value <= high);
  }
  const step = roundStep((high - low) / Math.max(isLog ? most / 2 : most, 4.5));
  const [first, last] = [Math.ceil(low / step - 1e-9), Math.floor(high / step + 1e-9)];
  return range(last - first + 1, (index) => (first + index) * step);
}

/** The range of some lists of values, with a little room at both ends. */
export function roomy(lists, isLog = false) {
  const [low, high] = extent(lists.flatMap(extent).filter(Number.isFinite));
  if (low > high) return [0, 1];
  if (isLog) return [low / 1.15, high * 1.15];
  const room = 0.06 * (high - low || Math.abs(high) || 1);
  // An axis that starts near 0 starts at 0.
  return [low >= 0 && low < high / 4 ? 0 : low - room, high + room];
}
