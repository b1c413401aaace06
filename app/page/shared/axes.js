// From values to pixels, and where to put the ticks.

export function scale({ range: [low, high], isLog }, [start, end]) {
  const [along, back] = isLog ? [Math.log10, (power) => 10 ** power] : [Number, Number];
  const first = along(low);
  const slope = (end - start) / (along(high) - first || 1);
  return {
    pixels: [start, end],
    perPixel: Math.abs(1 / slope),
    toPixel: (value) => start + slope * (along(value) - first),
    toValue: (pixel) => Math.min(Math.max(back(first + (pixel - start) / slope), low), high),
    covers: (pixel) => Math.abs(pixel - (start + end) / 2) < Math.abs(end - start) / 2 + 8,
  };
}

/** At most about this many round values, no closer than `leastStep`. */
export function ticks({ range: [low, high], isLog, leastStep = 0 }, most) {
  if (isLog && high > 5 * low) return logTicks([low, high].map(Math.log10), most);
  const least = Math.max((high - low) / Math.max(most, 3), leastStep);
  if (!(least > 0)) return [low];
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= least);
  const [first, last] = [Math.ceil(low / step - 1e-9), Math.floor(high / step + 1e-9)];
  return Array.from({ length: last - first + 1 }, (_, index) => (first + index) * step);
}

function logTicks([low, high], most) {
  const factors = high - low < 2 ? [1, 2, 5] : [1];
  return ticks({ range: [Math.floor(low), high], leastStep: 1 }, most + 1)
    .flatMap((power) => factors.map((factor) => factor * 10 ** power))
    .filter((value) => value >= 10 ** low && value <= 10 ** high);
}
