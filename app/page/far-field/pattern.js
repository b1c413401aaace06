// One hemisphere of the far field as seen along z: the point (sin θ cos φ, sin θ sin φ).
import { ticks } from "../shared/axes.js";
import { byId, chosen, element, fill, svg } from "../shared/dom.js";
import { RADIAN, extent, number } from "../shared/format.js";
import { levelsUpTo } from "./levels.js";

const PIXELS = 340;
const COLOURS = ["#0b0a2b", "#3b0f70", "#8c2981", "#de4968", "#fe9f6d", "#fcfdbf"];
const PALETTE = palette();
const DIRECTIONS = directions();

export function drawPattern(pattern) {
  const levels = levelsUpTo(Math.max(...pattern.amplitude_um.map((row) => extent(row)[1])));
  const isBelow = chosen(byId("side")) === "below";
  const thetaOf = (pixel) => (isBelow ? 180 - DIRECTIONS.theta[pixel] : DIRECTIONS.theta[pixel]);
  const levelOf = (pixel) => levels.of(amplitudeAt(pattern, thetaOf(pixel), DIRECTIONS.phi[pixel]));
  const image = new ImageData(PIXELS, PIXELS);
  const colours = new Uint32Array(image.data.buffer);
  for (let pixel = 0; pixel < colours.length; pixel++) {
    colours[pixel] = PALETTE[Math.round(255 * levels.share(levelOf(pixel)))];
  }
  const about = { role: "img", ariaLabel: "The far field in all directions" };
  const canvas = element("canvas", { width: PIXELS, height: PIXELS, ...about });
  canvas.getContext("2d").putImageData(image, 0, 0);

  const title = element("p", { className: "row hint" }, levels.title);
  canvas.onpointerleave = () => fill(title, levels.title);
  canvas.onpointermove = ({ offsetX, offsetY }) => {
    const index = (px) => Math.min(Math.max((px * PIXELS) / canvas.clientWidth, 0), PIXELS - 1) | 0;
    const pixel = index(offsetY) * PIXELS + index(offsetX);
    const where = `θ = ${thetaOf(pixel).toFixed(1)}°, φ = ${DIRECTIONS.phi[pixel].toFixed(1)}°`;
    fill(title, `${levels.title}: ${number(levelOf(pixel))} at ${where}`);
  };
  const bar = element("div", { style: `background: linear-gradient(to top, ${COLOURS})` });
  fill(
    byId("pattern"),
    title,
    element("div", { className: "disc" }, canvas, bar, labels(levels, isBelow)),
    element("figcaption", {}, "The solver's pattern, seen along z. The rings mark θ."),
  );
}

/** style.css puts the canvas and the colour bar at their places in this frame. */
function labels(levels, isBelow) {
  const radius = 165;
  const text = (x, y, words, kind = "") => svg("text", { x, y: y + 4, class: kind }, words);
  const rings = [30, 60].flatMap((theta) => {
    const r = radius * Math.sin(theta * RADIAN);
    const name = `${isBelow ? 180 - theta : theta}°`;
    return [svg("circle", { r }), text(0.71 * r - 13, -0.71 * r + 7, name, "light")];
  });
  return svg(
    "svg",
    { viewBox: "-190 -200 420 400", "aria-hidden": true },
    rings,
    text(0, -radius - 11, "+y, φ = 90°"),
    text(0, radius + 11, "−y, φ = 270°"),
    text(radius + 11, 0, "+x"),
    text(-radius - 12, 0, "−x"),
    ticks(levels, 6).map((level) => text(217, 140 - 280 * levels.share(level), number(level))),
  );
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

/** Each pixel's direction above the array. The corners take the horizon's, and are hidden. */
function directions() {
  const [theta, phi] = [0, 1].map(() => new Float32Array(PIXELS * PIXELS));
  for (let pixel = 0; pixel < theta.length; pixel++) {
    const u = (2 * (pixel % PIXELS) + 1) / PIXELS - 1;
    const v = 1 - (2 * Math.floor(pixel / PIXELS) + 1) / PIXELS;
    theta[pixel] = Math.asin(Math.min(Math.sqrt(u * u + v * v), 1)) / RADIAN;
    phi[pixel] = Math.atan2(-v, -u) / RADIAN + 180;
  }
  return { theta, phi };
}

/** 256 colours, each packed as a pixel of an image. */
function palette() {
  const bytes = Uint8ClampedArray.from({ length: 4 * 256 }, (_, index) => {
    const place = (Math.floor(index / 4) * (COLOURS.length - 1)) / 255;
    const channel = (stop) => parseInt(`${COLOURS[stop]}ff`.substr(1 + 2 * (index % 4), 2), 16);
    return mix(channel(Math.floor(place)), channel(Math.ceil(place)), place % 1);
  });
  return new Uint32Array(bytes.buffer);
}
