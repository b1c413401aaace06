// One parameter's probability densities and the candidates' values, drawn to lie along its slider.
import { h } from "../core/dom.js";
import { range } from "../core/values.js";
import { colour } from "../plots/colours.js";

const SIGMAS = range(41, (index) => index / 5 - 4);

export function densityCurves({ name, low, high }, candidates) {
  const share = (value) => (value - low) / (high - low || 1);
  const peakOf = ({ pi, sigma }) => (sigma?.[name] ? pi / sigma[name] : 0);
  const tallest = Math.max(...candidates.map(peakOf));
  const curves = candidates.map((candidate, index) => {
    if (!peakOf(candidate)) return null;
    const points = SIGMAS.map((z) => [
      share(candidate.mu[name] + z * candidate.sigma[name]),
      1 - (0.95 * peakOf(candidate) * Math.exp(-(z * z) / 2)) / tallest,
    ]);
    const paint = { fill: `${colour(index)}40`, stroke: colour(index), "stroke-width": 1.25 };
    return h("polyline", { points: points.join(" "), ...paint });
  });
  const ticks = candidates.map(
    ({ design }, index) =>
      Object.hasOwn(design, name) &&
      h("path", {
        d: `M${share(design[name])} 1v-${tallest ? 0.22 : 1}`,
        stroke: colour(index),
        "stroke-width": 2.5,
      }),
  );
  return [curves.toReversed(), ticks.toReversed()];
}
