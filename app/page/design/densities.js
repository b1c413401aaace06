// One parameter's probability densities and the candidates' values, drawn to lie along its slider.
import { svg } from "../shared/dom.js";
import { colour } from "../shared/colours.js";

const SIGMAS = Array.from({ length: 41 }, (_, index) => index / 5 - 4);

export function densityCurves({ name, low, high }, candidates) {
  const components = candidates
    .map(
      ({ pi, mu, sigma }, index) => pi != null && { index, pi, mu: mu[name], sigma: sigma[name] },
    )
    .filter(Boolean);
  const tallest = Math.max(...components.map(({ pi, sigma }) => pi / sigma));
  const ticks = candidates.map(({ design }, index) => {
    const x = (design[name] - low) / (high - low);
    return svg("path", { d: `M${x} 1 v-0.22`, stroke: colour(index), "stroke-width": 2.5 });
  });
  const curves = components.map(({ index, pi, mu, sigma }) => {
    const points = SIGMAS.map((z) => [
      (mu + z * sigma - low) / (high - low),
      1 - (0.95 * (pi / sigma) * Math.exp(-(z * z) / 2)) / tallest,
    ]);
    return svg("polyline", {
      points: points.join(" "),
      fill: `${colour(index)}40`,
      stroke: colour(index),
      "stroke-width": 1.25,
    });
  });
  return [...curves.toReversed(), ...ticks.toReversed()];
}
