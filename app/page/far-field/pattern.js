// Both hemispheres of the far field as seen along z: the point (sin θ cos φ, sin θ sin φ).
import { h } from "../core/dom.js";
import { look } from "../core/looks.js";
import { extent } from "../core/values.js";
import { colourBar, paintHeat } from "../plots/heat.js";
import { RADIAN, number } from "../shared/format.js";
import { sharesIn } from "../shared/pointer.js";
import { levelsUpTo } from "./levels.js";

const PIXELS = 320; // About as many as a disc has on the screen.
const RINGS_DEG = [30, 60];
const WHOLE = { u: 0, v: 0, reach: 1 };
const ZOOMED_REACH = 0.2;
const SIDES = { above: "Above: θ below 90°", below: "Below: θ beyond 90°" };

export function hemispheres(pattern, scale) {
  const levels = levelsUpTo(Math.max(...pattern.amplitude_um.map((row) => extent(row)[1])), scale);
  return h(
    "div",
    { id: "pattern" },
    h(
      "div.discs",
      Object.keys(SIDES).map((side) => disc(pattern, side, levels, scale)),
    ),
    colourBar(levels.title, levels.range),
    h(
      "p.hint",
      "The solver's pattern, with x to the right and y up. ",
      "Point at it to read the nearest solved direction, and click to zoom.",
    ),
  );
}

function disc(pattern, side, levels, scale) {
  const seen = look(`pattern ${side}`).or({});
  const { zoom = WHOLE, pointer } = seen.value;
  const onSide = (theta) => (side === "below" ? 180 - theta : theta);
  const cosinesAt = (across, up) => [
    zoom.u + (2 * across - 1) * zoom.reach,
    zoom.v + (2 * up - 1) * zoom.reach,
  ];
  /** Beyond the horizon, θ is NaN. */
  const anglesAt = ([u, v]) => [
    onSide(Math.asin(Math.sqrt(u * u + v * v)) / RADIAN),
    Math.atan2(-v, -u) / RADIAN + 180,
  ];
  const levelAt = (column, row) =>
    levels.of(
      amplitudeAt(pattern, ...anglesAt(cosinesAt((column + 0.5) / PIXELS, (row + 0.5) / PIXELS))),
    );
  const pointed = (event) => cosinesAt(...sharesIn(event.currentTarget, event));
  const read = pointer && nearest(pattern, ...anglesAt(pointer));

  const surface = {
    viewBox: [zoom.u - zoom.reach, -zoom.v - zoom.reach, 2 * zoom.reach, 2 * zoom.reach].join(" "),
    class: zoom !== WHOLE && "zoomed",
    role: "img",
    "aria-label": `The far field. ${SIDES[side]}`,
    onpointermove: (event) => seen.merge({ pointer: pointed(event) }),
    onpointerleave: seen.at("pointer").remove,
    onclick(event) {
      const [u, v] = pointed(event);
      seen.at("zoom").set(zoom === WHOLE ? { u, v, reach: ZOOMED_REACH } : undefined);
    },
  };
  const rings = RINGS_DEG.map((theta) => {
    const r = Math.sin(theta * RADIAN);
    const transform = `translate(${0.7 * r - 0.08} ${0.08 - 0.7 * r}) scale(${zoom.reach / 150})`;
    return [h("circle", { r }), h("text", { transform }, `${onSide(theta)}°`)];
  });
  const paint = (canvas) => paintHeat(canvas, [PIXELS, PIXELS], levels.range, levelAt);
  return h(
    "figure",
    { "data-side": side },
    h(
      "div.map",
      h("canvas", { paint, from: [pattern, scale, zoom] }),
      h("svg", surface, h("circle.rim", { r: 1 }), rings),
    ),
    h(
      "figcaption",
      read ? `${levels.text(read.amplitude)} at ${directionText(read)}` : SIDES[side],
    ),
  );
}

const directionText = ({ theta, phi }) => `θ = ${number(theta, 5)}°, φ = ${number(phi, 5)}°`;

/** Both angles are evenly spaced from 0. */
function nearest({ theta_deg: thetas, phi_deg: phis, amplitude_um: values }, theta, phi) {
  if (Number.isNaN(theta)) return null;
  const [row, column] = [Math.round(theta / thetas[1]), Math.round(phi / phis[1]) % phis.length];
  return { theta: thetas[row], phi: phis[column], amplitude: values[row][column] };
}

/** Interpolates the complex field. Its size has a cusp at each null, which that would fill in. */
function amplitudeAt({ theta_deg: thetas, phi_deg: phis, f_theta_um: p, f_phi_um: s }, theta, phi) {
  if (Number.isNaN(theta)) return NaN;
  const [row, column] = [theta / thetas[1], phi / phis[1]];
  const above = Math.min(Math.floor(row), thetas.length - 2);
  const [left, right] = [Math.floor(column) % phis.length, Math.ceil(column) % phis.length];
  let power = 0;
  for (const values of [p.real, p.imag, s.real, s.imag]) {
    const near = mix(values[above][left], values[above][right], column % 1);
    const far = mix(values[above + 1][left], values[above + 1][right], column % 1);
    power += mix(near, far, row - above) ** 2;
  }
  return Math.sqrt(power);
}

const mix = (from, to, share) => from + share * (to - from);
