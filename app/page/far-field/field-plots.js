// The far field's plots: the polar cut, the 2D pattern, and the engines' difference.
import { GRID, colour } from "../shared/colours.js";
import { byId, chosen } from "../shared/dom.js";
import { extent } from "../shared/format.js";
import { axis, draw, line } from "../shared/plots.js";

const SPAN_DB = 50;
const NIGHT = "#0b0a2b";
const PATTERN_PIXELS = 301;
const STYLES = {
  solver: { name: "Solver", line: { color: colour(0), width: 2.25 } },
  surrogate: { name: "Surrogate", line: { color: colour(1), width: 1.5, dash: "4px,3px" } },
};

/** How amplitudes are shown. In dB, the nulls are cut off at a floor below the peak. */
function scaleFor(amplitudes, unit = "µm") {
  const peak = extent(amplitudes)[1] || 1;
  if (chosen(byId("scale")) === "linear") {
    return {
      title: `|F| (${unit})`,
      suffix: "",
      range: [0, 1.05 * peak],
      of: (amplitude) => amplitude,
    };
  }
  const top = Math.ceil(20 * Math.log10(peak));
  const of = (amplitude) => Math.max(20 * Math.log10(amplitude), top - SPAN_DB);
  return { title: `|F| (dB re 1 ${unit})`, suffix: " dB", range: [top - SPAN_DB, top], of };
}

export function drawCut(answers) {
  const { phi_deg: phi } = answers[0]; // Null with no solver, when the scale is the upload's own.
  const amplitudes = answers.flatMap((answer) => answer.amplitude_um);
  const scale = scaleFor(amplitudes, phi === null ? "a.u." : "µm");
  const traces = answers.map(({ engine, theta_deg, amplitude_um }) => ({
    type: "scatterpolar",
    mode: "lines",
    theta: theta_deg,
    r: amplitude_um.map(scale.of),
    ...structuredClone(STYLES[engine]),
  }));
  byId("cut-caption").textContent =
    `θ is measured from +z${phi === null ? "" : `, in the half-plane φ = ${phi}°`}.`;
  const lines = { gridcolor: "#dfe4ee", linecolor: "#c5cddc" };
  // The half-plane lies on the side where the 2D pattern has it.
  const isLeft = Math.cos((phi * Math.PI) / 180) < 0;
  const turns = ["clockwise", "counterclockwise"];
  const [turn, back] = isLeft ? turns.reverse() : turns;
  return draw(byId("cut"), "The far field against the polar angle", traces, {
    polar: {
      sector: isLeft ? [90, 270] : [-90, 90],
      angularaxis: { rotation: 90, direction: turn, dtick: 30, ...lines },
      radialaxis: {
        range: scale.range,
        angle: 90,
        tickangle: 90,
        side: back,
        nticks: 6,
        ticksuffix: scale.suffix,
        ...lines,
      },
    },
    showlegend: true,
    legend: {
      title: { text: scale.title },
      ...(isLeft ? { x: -0.08, xanchor: "left" } : { x: 1.08, xanchor: "right" }),
      y: 1.08,
      bgcolor: "#0000",
    },
    margin: { l: 30, r: 30, t: 30, b: 30 },
    dragmode: false,
  });
}

/** Shows one hemisphere as seen along z, by its direction cosines. */
export function drawPattern(pattern) {
  const scale = scaleFor(pattern.amplitude_um.flat());
  const isBelow = chosen(byId("side")) === "below";
  const cosines = Array.from(
    { length: PATTERN_PIXELS },
    (_, i) => (2 * i) / (PATTERN_PIXELS - 1) - 1,
  );
  const degrees = (radians) => (radians * 180) / Math.PI;
  const z = cosines.map((v) =>
    cosines.map((u) => {
      if (Math.hypot(u, v) > 1) return null;
      const theta = degrees(Math.asin(Math.hypot(u, v)));
      const phi = (degrees(Math.atan2(v, u)) + 360) % 360;
      return scale.of(amplitudeAt(pattern, isBelow ? 180 - theta : theta, phi));
    }),
  );
  const [zmin, zmax] = scale.range;
  const colorbar = {
    title: { text: scale.title, side: "right" },
    thickness: 10,
    outlinewidth: 0,
    len: 0.8,
  };
  const colorscale = [NIGHT, "#3b0f70", "#8c2981", "#de4968", "#fe9f6d", "#fcfdbf"].map(
    (color, index) => [index / 5, color],
  );
  const trace = { type: "heatmap", x: cosines, y: cosines, z, zmin, zmax, colorscale, colorbar };
  const square = { range: [-1.02, 1.02], constrain: "domain", showgrid: false, dtick: 0.5 };
  return draw(
    byId("pattern"),
    "The far field in all directions",
    [{ ...trace, hoverongaps: false }],
    {
      xaxis: axis("sin θ cos φ", square),
      yaxis: axis("sin θ sin φ", { ...square, scaleanchor: "x" }),
      // A rim hides the steps of the pixels.
      shapes: [
        { type: "circle", x0: -1, x1: 1, y0: -1, y1: 1, line: { color: NIGHT, width: 2.5 } },
      ],
      margin: { l: 52, r: 10, t: 10, b: 50 },
    },
  );
}

/** Interpolates between the four nearest directions. Both angles are evenly spaced. */
function amplitudeAt({ theta_deg: thetas, phi_deg: phis, amplitude_um: values }, theta, phi) {
  const place = (angles, angle) => (angle - angles[0]) / (angles[1] - angles[0]);
  const row = Math.min(Math.max(place(thetas, theta), 0), thetas.length - 1);
  const column = place(phis, phi) + phis.length;
  const mix = (at, x) => at(Math.floor(x)) + (x % 1) * (at(Math.ceil(x)) - at(Math.floor(x)));
  return mix((i) => mix((j) => values[i][j % phis.length], column), row);
}

export function drawDifference(theta, differences) {
  const settings = { fill: "tozeroy", fillcolor: `${colour(1)}22` };
  const trace = line("Difference", theta, differences, { color: colour(1), width: 1.5 }, settings);
  return draw(byId("difference"), "The surrogate's amplitude less the solver's", [trace], {
    xaxis: axis("θ (°)", { dtick: 30, range: extent(theta) }),
    yaxis: axis("Surrogate − solver (µm)", { zeroline: true, zerolinecolor: GRID }),
    margin: { l: 76, r: 14, t: 10, b: 50 },
  });
}
