// What one response's chart shows: the target, its bands, the candidates and the adjusted design.
import { INK, colour } from "../shared/colours.js";
import { axisTitle, extent, quantityTitle } from "../shared/format.js";
import { valuesOf } from "./target.js";

const TARGET_COLOUR = "#b4bdd0";
const BAND_COLOUR = "#0b7a4b";
const MOST_IN_LEGEND = 7;

export function drawSpectrum(chart, response, state, { keepScale = false } = {}) {
  const { card, target, proposal } = state;
  const marks = curveMarks(response, state);
  const bands = target.bandsOf(response);
  const yRange = keepScale ? chart.yRange : rangeOf(card, marks, bands);
  const polarization = card.problem.simulator?.polarization;
  const title = [quantityTitle(card.problem.quantity), response || polarization].filter(Boolean);
  chart.show({
    x: { title: axisTitle(target.axisUnit), range: extent(proposal?.axis ?? target.axis) },
    y: { title: title.join(", "), range: yRange },
    marks: [...bands.flatMap((band) => bandMarks(band, yRange)), ...marks],
  });
}

function curveMarks(response, { target, proposal, selected, adjusted, spread }) {
  const of = (spectrum) => valuesOf(spectrum, response);
  const marks = [];
  if (target.curves.has(response)) {
    const y = target.curves.get(response);
    marks.push({ name: "Target", x: target.axis, y, colour: TARGET_COLOUR, width: 7 });
  }
  proposal?.candidates.forEach((candidate, index) => {
    marks.push({
      name: index < MOST_IN_LEGEND ? `${index + 1}` : "",
      x: proposal.axis,
      y: of(candidate.fit?.spectrum ?? candidate.spectrum),
      colour: colour(index),
      kind: "candidate",
      ...(index === selected && !adjusted ? { width: 2.5 } : { width: 1.25, opacity: 0.65 }),
    });
  });
  if (adjusted) {
    const y = of(adjusted.spectrum);
    const style = { colour: INK, width: 2.5, kind: "adjusted" };
    marks.push({ name: "Adjusted", x: adjusted.axis, y, ...style });
  }
  const shown = adjusted ?? proposal?.candidates[selected];
  if (shown?.uncertainty) {
    const [values, sigmas] = [of(shown.spectrum), of(shown.uncertainty)];
    const [low, high] = [-1, 1].map((sign) => values.map((y, index) => y + sign * sigmas[index]));
    marks.push(ribbon("± σ", (adjusted ?? proposal).axis, low, high, INK));
  }
  if (spread) {
    const [low, high] = [spread.spread.p5, spread.spread.p95].map(of);
    marks.push(ribbon("90 % of devices", spread.axis, low, high, colour(selected)));
  }
  return marks;
}

function ribbon(name, axis, low, high, colour) {
  const [x, y] = [axis.concat(axis.toReversed()), high.concat(low.toReversed())];
  return { name, x, y, colour, opacity: 0.17, kind: "candidate" };
}

/** Shades where the spectrum must stay, and marks each limit with a line. */
function bandMarks({ start, end, min, max }, [bottom, top]) {
  if (start == null || end == null) return [];
  const [x, low, high] = [[start, end], min ?? bottom, max ?? top];
  const limits = [min, max].filter((y) => y != null);
  return [
    { ...ribbon("", x, [low, low], [high, high], BAND_COLOUR), opacity: 0.1, kind: "" },
    ...limits.map((y) => ({ x, y: [y, y], colour: BAND_COLOUR, width: 3 })),
  ];
}

function rangeOf({ problem, scaling }, marks, bands) {
  if (problem.quantity !== "other") return [0, 1.03];
  const usual = [scaling.mean - scaling.spread, scaling.mean + scaling.spread];
  const limits = bands.flatMap((band) => [band.min, band.max]);
  const values = [...usual, ...limits, ...marks.flatMap((mark) => extent(mark.y))];
  const [low, high] = extent(values);
  return [low - 0.1 * (high - low), high + 0.1 * (high - low)];
}
