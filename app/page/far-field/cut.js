// The polar plot of one cut through the far field, with +z at the top.
import { h } from "../core/dom.js";
import { look } from "../core/looks.js";
import { extent, range } from "../core/values.js";
import { legend } from "../plots/chart.js";
import { colour } from "../plots/colours.js";
import { scale, ticks } from "../plots/scales.js";
import { RADIAN, number } from "../shared/format.js";
import { sharesIn } from "../shared/pointer.js";
import { levelsUpTo } from "./levels.js";

const [RADIUS, MARGIN] = [170, 36];
const STYLES = {
  solver: { colour: colour(0), width: 2 },
  surrogate: { colour: colour(1), width: 1.5, dashes: "4 3" },
};

export function cut({ solver, surrogate }, scaleName) {
  const answers = [solver, surrogate].filter(Boolean);
  const [{ phi_deg: phi, theta_deg: thetas, amplitude_um: first }] = answers;
  const peak = Math.max(...answers.map((answer) => extent(answer.amplitude_um)[1]));
  const unit = phi === null ? "a.u." : "µm"; // An upload has its own scale.
  const levels = levelsUpTo(peak, scaleName, unit);
  const radius = scale(levels, [0, RADIUS]).toPixel;
  // The half-plane lies on the side where the whole pattern has it.
  const side = Math.cos(phi * RADIAN) < 0 ? -1 : 1;
  const place = (theta, r) => [side * r * Math.sin(theta * RADIAN), -r * Math.cos(theta * RADIAN)];
  const box = [
    side < 0 ? -RADIUS - MARGIN : -MARGIN,
    -RADIUS - 22,
    RADIUS + 2 * MARGIN,
    2 * RADIUS + 44,
  ];

  const seen = look("cut").or({});
  function onpointermove(event) {
    const [across, up] = sharesIn(event.currentTarget, event);
    const [x, y] = [box[0] + across * box[2], box[1] + (1 - up) * box[3]];
    seen.merge({ theta: Math.atan2(Math.max(side * x, 0), -y) / RADIAN });
  }
  const { theta: pointed, hidden = {} } = seen.value;
  const gap = (index) => Math.abs(thetas[index] - pointed);
  const at =
    pointed == null ? null : thetas.reduce((best, _, i) => (gap(i) < gap(best) ? i : best), 0);
  const [cx, cy] = at === null ? [] : place(thetas[at], radius(levels.of(first[at])));

  const curves = answers.map(({ engine, theta_deg, amplitude_um }) => {
    const points = amplitude_um.map((value, i) => place(theta_deg[i], radius(levels.of(value))));
    const { colour: stroke, width, dashes } = STYLES[engine];
    const style = { stroke, "stroke-width": width, "stroke-dasharray": dashes };
    const text = points.map((point) => point.map((px) => px.toFixed(1))).join(" ");
    return !hidden[engine] && h("polyline", { "data-name": engine, points: text, ...style });
  });
  const names = answers.map(({ engine }) => ({ name: engine, colour: STYLES[engine].colour }));
  const surface = {
    viewBox: box.join(" "),
    role: "img",
    "aria-label": "The far field against the polar angle",
  };
  return h(
    "figure.chart",
    { id: "cut" },
    h("div.legend.hint", h("span.row", legend(names, seen.at("hidden")))),
    h(
      "svg",
      { ...surface, onpointermove, onpointerleave: seen.at("theta").remove },
      grid(levels, radius, place, side),
      curves,
      at !== null && h("circle", { cx, cy, r: 3.5, fill: names[0].colour }),
    ),
    h(
      "figcaption",
      at === null
        ? `${levels.title} by θ${phi === null ? "" : `, at φ = ${phi}°`}`
        : `${levels.text(first[at])} at θ = ${number(thetas[at], 5)}°`,
    ),
  );
}

function grid(levels, radius, place, side) {
  const arc = (r) => h("path.grid", { d: `M0 ${-r}A${r} ${r} 0 0 ${side < 0 ? 0 : 1} 0 ${r}` });
  const rings = ticks(levels, 5).map((level) => [
    arc(radius(level)),
    h("text", { x: -side * 17, y: 4 - radius(level) }, number(level)),
  ]);
  const spokes = range(7, (index) => {
    const [[x2, y2], [x, y]] = [RADIUS, RADIUS + 15].map((r) => place(30 * index, r));
    return [h("line", { x2, y2 }), h("text", { x, y: y + 4 }, `${30 * index}°`)];
  });
  return [arc(RADIUS), rings, spokes];
}
