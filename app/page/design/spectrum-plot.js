// One response's plot: the target, its bands, the candidates and the adjusted design.
import { axisTitle, extent, quantityTitle } from "../shared/format.js";
import { INK, MARGIN, axis, colour, draw, line } from "../shared/plots.js";
import { valuesOf } from "./target.js";

const BAND_COLOUR = "#0b7a4b";

export function drawSpectrum(area, response, state, { keepScale = false } = {}) {
  const { card, target, proposal, selected, adjusted, spread } = state;
  const of = (spectrum) => valuesOf(spectrum, response);
  const traces = [];
  if (target.curves.has(response)) {
    const style = { color: "#b4bdd0", width: 7 };
    traces.push(line("Target", target.axis, target.curves.get(response), style));
  }
  if (spread) {
    const [low, high] = [spread.spread.p5, spread.spread.p95].map(of);
    traces.push(ribbon("90 % of devices", spread.axis, low, high, colour(selected)));
  }
  proposal?.candidates.forEach((candidate, index) => {
    const isShown = index === selected && !adjusted;
    const style = { color: colour(index), width: isShown ? 2.5 : 1.25 };
    const values = of(candidate.fit?.spectrum ?? candidate.spectrum);
    const settings = { opacity: isShown ? 1 : 0.6, showlegend: index < 6 };
    traces.push(line(`${index + 1}`, proposal.axis, values, style, settings));
  });
  if (adjusted) {
    traces.push(line("Adjusted", adjusted.axis, of(adjusted.spectrum), { color: INK, width: 2.5 }));
  }
  const shown = adjusted ?? proposal?.candidates[selected];
  if (shown?.uncertainty) {
    const [values, sigmas] = [of(shown.spectrum), of(shown.uncertainty)];
    const [low, high] = [-1, 1].map((sign) => values.map((y, index) => y + sign * sigmas[index]));
    const x = (adjusted ?? proposal).axis;
    traces.push(ribbon("± σ", x, low, high, INK));
  }

  const bands = target.bands.filter((band) => (band.response ?? "") === response);
  const yRange = keepScale ? area.layout.yaxis.range : rangeOf(card, traces, bands);
  const polarization = card.problem.simulator?.polarization;
  const title = [quantityTitle(card.problem.quantity), response || polarization].filter(Boolean);
  return draw(area, `${title.join(", ")}: the target and the candidates`, traces, {
    xaxis: axis(axisTitle(target.axisUnit), {
      range: extent(proposal?.axis ?? target.axis),
      fixedrange: true,
    }),
    yaxis: axis(title.join(", "), { range: yRange, fixedrange: true }),
    shapes: bands.flatMap((band) => bandShapes(band, yRange)),
    margin: { ...MARGIN, autoexpand: false }, // Gestures rely on these margins.
    showlegend: true,
    dragmode: false,
  });
}

function rangeOf({ problem, scaling }, traces, bands) {
  if (problem.quantity !== "other") return [0, 1.03];
  const usual = [scaling.mean - scaling.spread, scaling.mean + scaling.spread];
  const limits = bands.flatMap((band) => [band.min, band.max]);
  const values = [...usual, ...limits, ...traces.flatMap((trace) => trace.y)];
  const [low, high] = extent(values.filter((value) => value != null));
  return [low - 0.1 * (high - low), high + 0.1 * (high - low)];
}

function ribbon(name, x, low, high, color) {
  const outline = [
    [...x, ...x.toReversed()],
    [...high, ...low.toReversed()],
  ];
  const settings = { fill: "toself", fillcolor: `${color}28`, hoverinfo: "skip" };
  return line(name, ...outline, { width: 0 }, settings);
}

/** Shades where the spectrum must stay, and marks each limit with a line. */
function bandShapes({ start, end, min, max }, [bottom, top]) {
  if (start == null || end == null) return [];
  const span = { x0: start, x1: end };
  const fillcolor = `${BAND_COLOUR}1a`;
  const allowed = { y0: min ?? bottom, y1: max ?? top, fillcolor, line: { width: 0 } };
  const limits = [min, max]
    .filter((y) => y != null)
    .map((y) => ({ y0: y, y1: y, line: { color: BAND_COLOUR, width: 3 } }));
  return [
    { type: "rect", layer: "below", ...span, ...allowed },
    ...limits.map((limit) => ({ type: "line", ...span, ...limit })),
  ];
}
