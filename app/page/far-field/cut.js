// The polar plot of one cut through the far field, with +z at the top.
import { colour } from "../shared/colours.js";
import { byId } from "../shared/dom.js";
import { RADIAN, extent } from "../shared/format.js";
import { draw } from "../shared/plots.js";
import { levelsUpTo } from "./levels.js";

const LINES = { gridcolor: "#dfe4ee", linecolor: "#c5cddc" };
const STYLES = {
  solver: { color: colour(0), width: 2.25 },
  surrogate: { color: colour(1), width: 1.5, dash: "4px,3px" },
};

export async function drawCut(answers) {
  const { phi_deg: phi, theta_deg: thetas } = answers[0];
  const peak = Math.max(...answers.map((answer) => extent(answer.amplitude_um)[1]));
  const levels = levelsUpTo(peak, phi === null ? "a.u." : "µm"); // An upload has its own scale.
  const traces = answers.map(({ engine, amplitude_um: amplitudes }) => ({
    type: "scatterpolar",
    mode: "lines",
    name: engine,
    uid: engine,
    theta: Float64Array.from(thetas),
    r: Float64Array.from(amplitudes, levels.of),
    line: { ...STYLES[engine] },
    hovertemplate: "%{r:.3~g} at θ = %{theta}",
  }));
  byId("cut-caption").textContent =
    `θ is measured from +z${phi === null ? "" : `, in the half-plane φ = ${phi}°`}.`;
  // The half-plane lies on the side where the 2D pattern has it.
  const isLeft = Math.cos(phi * RADIAN) < 0;
  const isHalf = thetas.every((theta) => theta >= 0 && theta <= 180);
  const turns = ["clockwise", "counterclockwise"];
  const [direction, side] = isLeft ? turns.reverse() : turns;
  const area = byId("cut");
  await draw(area, "The far field against the polar angle", traces, {
    polar: {
      uirevision: `${levels.title} ${levels.range}`, // A zoom means nothing on another scale.
      ...(isHalf && { sector: isLeft ? [90, 270] : [-90, 90] }),
      angularaxis: { rotation: 90, direction, dtick: 30, ...LINES },
      radialaxis: { range: [...levels.range], angle: 90, tickangle: 90, side, nticks: 6, ...LINES },
    },
    showlegend: true,
    legend: {
      title: { text: levels.title },
      orientation: "h",
      x: 0.5,
      xanchor: "center",
      y: 1.06,
      yanchor: "bottom",
    },
    margin: { l: 30, r: 30, t: 52, b: 26 },
  });
  // Plotly itself goes back to the first range that it drew, which may be of another scale.
  const reset = () => window.Plotly.relayout(area, { "polar.radialaxis.range": [...levels.range] });
  area.removeAllListeners("plotly_doubleclick");
  area.on("plotly_doubleclick", () => setTimeout(reset));
}
