// The polar plot of one cut through the far field, with +z at the top.
import { ticks } from "../shared/axes.js";
import { colour } from "../shared/colours.js";
import { byId, element, fill, svg, swatch } from "../shared/dom.js";
import { RADIAN, extent, number } from "../shared/format.js";
import { levelsUpTo } from "./levels.js";

const [WIDTH, HEIGHT, RADIUS] = [420, 400, 175];
const STYLES = {
  solver: { stroke: colour(0), "stroke-width": 2.25 },
  surrogate: { stroke: colour(1), "stroke-width": 1.5, "stroke-dasharray": "4 3" },
};

export function drawCut(answers) {
  const { phi_deg: phi, theta_deg: thetas } = answers[0];
  const peak = Math.max(...answers.map((answer) => extent(answer.amplitude_um)[1]));
  const levels = levelsUpTo(peak, phi === null ? "a.u." : "µm"); // An upload has its own scale.
  // The half-plane lies on the side where the 2D pattern has it.
  const side = Math.cos(phi * RADIAN) < 0 ? -1 : 1;
  const span = thetas.every((theta) => theta >= 0 && theta <= 180) ? 180 : 360;
  const at = (theta, share) => [
    side * RADIUS * share * Math.sin(theta * RADIAN),
    -RADIUS * share * Math.cos(theta * RADIAN),
  ];
  const line = (points, style = { class: "grid" }) =>
    svg("polyline", { points: points.join(" "), ...style });
  const label = ([x, y], text, style) => svg("text", { x, y: y + 4, ...style }, text);
  const angles = (step) => Array.from({ length: span / step + 1 }, (_, index) => index * step);
  const ring = (share) => line(angles(3).map((theta) => at(theta, share)));
  const beside = { style: `text-anchor: ${side < 0 ? "start" : "end"}` };

  const grid = [
    ring(1),
    ...ticks(levels, 6).flatMap((level) => {
      const share = levels.share(level);
      return [ring(share), label([-6 * side, -RADIUS * share], number(level), beside)];
    }),
    ...angles(30)
      .filter((theta) => theta < 360)
      .flatMap((theta) => [line([[0, 0], at(theta, 1)]), label(at(theta, 1.1), `${theta}°`)]),
  ];
  const curves = answers.map(({ engine, amplitude_um: amplitudes }) =>
    line(
      amplitudes.map((amplitude, index) => at(thetas[index], levels.share(levels.of(amplitude)))),
      { "data-name": engine, ...STYLES[engine] },
    ),
  );
  const left = -WIDTH / 2 + (span === 180 ? (side * RADIUS) / 2 : 0);
  const frame = { viewBox: `${left} ${-HEIGHT / 2} ${WIDTH} ${HEIGHT}`, role: "img" };
  const key = answers.map(({ engine }) =>
    element("span", {}, swatch(STYLES[engine].stroke), engine),
  );
  fill(
    byId("cut"),
    element("p", { className: "row hint" }, levels.title, key),
    svg("svg", { ...frame, "aria-label": "The far field against the polar angle" }, grid, curves),
    element(
      "figcaption",
      {},
      `θ is measured from +z${phi === null ? "" : `, in the half-plane φ = ${phi}°`}.`,
    ),
  );
}
