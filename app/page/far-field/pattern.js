// One hemisphere of the far field as seen along z: the point (sin θ cos φ, sin θ sin φ).
import { byId, chosen } from "../shared/dom.js";
import { RADIAN, extent } from "../shared/format.js";
import { axis, draw } from "../shared/plots.js";
import { levelsUpTo } from "./levels.js";

const PIXELS = 301; // About as many as the disc has on the screen.
const STEP = 2 / (PIXELS - 1);
const COLOURS = ["#0b0a2b", "#3b0f70", "#8c2981", "#de4968", "#fe9f6d", "#fcfdbf"];
const RINGS_DEG = [30, 60];
const directionsOf = {};

export function drawPattern(pattern) {
  const levels = levelsUpTo(Math.max(...pattern.amplitude_um.map((row) => extent(row)[1])));
  const side = chosen(byId("side"));
  const onSide = (theta) => (side === "below" ? 180 - theta : theta);
  const angles = (directionsOf[side] ??= directions(onSide));
  const levelAt = (pair) => (pair ? levels.of(amplitudeAt(pattern, pair[0], pair[1])) : NaN);
  const trace = {
    type: "heatmap",
    z: angles.map((row) => new Float32Array(row.map(levelAt))),
    x0: -1,
    y0: -1,
    dx: STEP,
    dy: STEP,
    zmin: levels.range[0],
    zmax: levels.range[1],
    zsmooth: "fast",
    colorscale: COLOURS.map((each, index) => [index / (COLOURS.length - 1), each]),
    colorbar: { title: { text: levels.title, side: "right" }, thickness: 10, outlinewidth: 0 },
    customdata: angles,
    hoverongaps: false,
    hovertemplate:
      "%{z:.3~g} at θ = %{customdata[0]:.1f}°, φ = %{customdata[1]:.1f}°<extra></extra>",
  };
  const square = () => ({ range: [-1.02, 1.02], constrain: "domain", showgrid: false, nticks: 6 });
  return draw(byId("pattern"), "The far field in all directions", [trace], {
    xaxis: axis("sin θ cos φ", square()),
    yaxis: axis("sin θ sin φ", { ...square(), scaleanchor: "x" }),
    // The rim hides the steps of the pixels.
    shapes: [ring(90, COLOURS[0], 2.5), ...RINGS_DEG.map((theta) => ring(theta, "#ffffff44", 1))],
    annotations: RINGS_DEG.map((theta) => {
      const at = Math.SQRT1_2 * Math.sin(theta * RADIAN) - 0.06;
      return { x: at, y: at, text: `${onSide(theta)}°`, showarrow: false, font: { color: "#ddd" } };
    }),
    margin: { l: 52, r: 10, t: 10, b: 44 },
  });
}

function ring(theta, color, width) {
  const r = Math.sin(theta * RADIAN);
  return { type: "circle", x0: -r, x1: r, y0: -r, y1: r, line: { color, width } };
}

/** Interpolates between the four nearest directions. Both angles are evenly spaced from 0. */
function amplitudeAt({ theta_deg: thetas, phi_deg: phis, amplitude_um: values }, theta, phi) {
  const [row, column] = [theta / thetas[1], phi / phis[1]];
  const above = Math.min(Math.floor(row), thetas.length - 2);
  const [left, right] = [Math.floor(column) % phis.length, Math.ceil(column) % phis.length];
  const near = mix(values[above][left], values[above][right], column % 1);
  const far = mix(values[above + 1][left], values[above + 1][right], column % 1);
  return mix(near, far, row - above);
}

function mix(from, to, share) {
  return from + share * (to - from);
}

/** Each pixel's [θ, φ], or null beyond the horizon. */
function directions(onSide) {
  const cosines = Array.from({ length: PIXELS }, (_, index) => index * STEP - 1);
  return cosines.map((v) =>
    cosines.map((u) => {
      const sine = Math.sqrt(u * u + v * v);
      if (sine > 1) return null;
      return [onSide(Math.asin(sine) / RADIAN), Math.atan2(-v, -u) / RADIAN + 180];
    }),
  );
}
