// A structure's cross-section and its top view.
import { h } from "../core/dom.js";
import { range } from "../core/values.js";
import { number } from "../shared/format.js";
import { swatch } from "../shared/parts.js";
import { crossings, geometryOf, outlines } from "./geometry.js";
import { coloursOf, materialName } from "./materials.js";

const [HEIGHT, SUBSTRATE, HEADROOM] = [210, 22, 26];
const [WIDTH, LABELS] = [258, 72]; // The thicknesses are written beside the section.
const [LEAST_PX, LINE_PX] = [1.5, 12];
const MOST_COPIES = 24; // To each side.
const THICKEST = 30; // Times the median layer. A thicker one would leave no room for the others.

export function pictures({ simulator, parameters }, design) {
  if (!simulator) return null;
  const geometry = geometryOf(simulator, design);
  // The scale suits the largest design, so that it holds still while a slider moves.
  const highs = parameters.map(({ name, high }) => [name, Math.max(high, design[name])]);
  const largest = geometryOf(simulator, Object.fromEntries(highs));
  const colours = coloursOf(geometry);
  const paint = (material) => colours.get(materialName(material));
  const hasTop = geometry.period > 0 && geometry.second?.[1] > 0;
  const key = [...colours]
    .filter(([name]) => name !== "air")
    .map(([name, colour]) => h("span", swatch(colour), name));
  return h(
    "div.pictures",
    crossSection(geometry, largest, paint),
    h("div.key", hasTop && topView(geometry, paint), h("p.row.hint", key)),
  );
}

function crossSection(geometry, largest, paint) {
  const { layers, period, superstrate, substrate } = geometry;
  const { pxPerNm, mostNm, heightOf, unusedPx } = scaleOf(geometry, largest);
  const aside = period ? Math.min(Math.ceil(WIDTH / 2 / (period * pxPerNm)), MOST_COPIES) : 0;
  const shifts = range(2 * aside + 1, (index) => (index - aside) * period);
  const cutY = layers.flatMap((layer) => layer.shapes)[0]?.centre[1] ?? 0;
  const band = (material, y, height) =>
    h("rect", { y, width: WIDTH, height, fill: paint(material) });

  let bottom = HEIGHT - SUBSTRATE;
  const placed = layers
    .toReversed()
    .map((layer) => ({ ...layer, bottom, top: (bottom -= heightOf(layer)) }));
  const drawn = placed.map(({ material, shapes, thickness, top, bottom }) => {
    const corner = (shift) => (x, index) => [
      WIDTH / 2 + (x + shift) * pxPerNm,
      index < 2 ? top : bottom,
    ];
    const sections = shapes.map((shape) => {
      const polygons = trapezoids(shape, thickness, cutY).flatMap((xs) =>
        shifts.map((shift) => xs.map(corner(shift))),
      );
      return h("path", { d: pathOf(polygons), fill: paint(shape.material) });
    });
    return [band(material, top, bottom - top), sections];
  });
  const periodPx = period * pxPerNm;
  const rule = period > 0 && [
    h("path.rule", { d: `M${(WIDTH - periodPx) / 2} ${bottom - 11}v8v-4h${periodPx}v-4v8` }),
    h(
      "text",
      { x: WIDTH / 2, y: bottom - 12, "text-anchor": "middle" },
      `period ${number(period, 4)}`,
    ),
  ];
  const section = h(
    "svg",
    { width: WIDTH, height: HEIGHT },
    band(superstrate, 0, HEIGHT),
    band(substrate, HEIGHT - SUBSTRATE, SUBSTRATE),
    drawn,
    rule,
  );
  const frame = {
    viewBox: `0 ${unusedPx} ${WIDTH + LABELS} ${HEIGHT - unusedPx}`,
    role: "img",
    "aria-label": "Cross-section",
  };
  const isCut = layers.some(({ thickness }) => thickness > mostNm);
  const caption = `Cross-section, in nm. ${isCut ? "The thickest layers are cut short." : ""}`;
  return h(
    "figure",
    { id: "cross-section" },
    h("svg", frame, section, labels(placed)),
    h("figcaption", caption),
  );
}

/** One scale serves both directions. */
function scaleOf(geometry, largest) {
  const { layers, period } = geometry;
  const sorted = layers.map(({ thickness }) => thickness).sort((a, b) => a - b);
  const mostNm = Math.max(THICKEST * (sorted[(sorted.length - 1) >> 1] ?? 0), 5 * period);
  const drawnNm = ({ thickness }) => Math.min(thickness, mostNm);
  const totalNm = (each) => each.layers.reduce((sum, layer) => sum + drawnNm(layer), 0);
  const room = HEIGHT - SUBSTRATE - HEADROOM;
  const tallestNm = Math.max(totalNm(largest), totalNm(geometry));
  const pxPerNm = Math.min(
    room / (tallestNm || 1),
    WIDTH / (1.1 * Math.max(largest.period, period)),
  );
  const leastPx = Math.min(LEAST_PX, room / layers.length);
  return {
    pxPerNm,
    mostNm,
    heightOf: (layer) => Math.max(drawnNm(layer) * pxPerNm, leastPx),
    unusedPx: Math.max(room - tallestNm * pxPerNm - layers.length * leastPx - LINE_PX, 0),
  };
}

/** Each thickness is written once, from the lowest up. Those that would overlap move up. */
function labels(layers) {
  const isShort = (stated) => typeof stated === "string" && stated.length < 8;
  const texts = layers.map(
    ({ stated, thickness }) => (isShort(stated) ? `${stated} = ` : "") + number(thickness),
  );
  let lowest = HEIGHT;
  return layers.map(({ top, bottom }, index) => {
    const middle = (top + bottom) / 2 + 4;
    if (texts.indexOf(texts[index]) < index || middle - lowest > LINE_PX) return null;
    const y = Math.min(middle, lowest);
    lowest = y - LINE_PX;
    return h("text", { x: WIDTH + 5, y }, texts[index]);
  });
}

const pathOf = (polygons) => polygons.map((polygon) => `M${polygon.join("L")}Z`).join("");

/** A shape's section as the x of four corners: two at the top, and back along the bottom. */
function trapezoids(shape, thickness, y) {
  const lean = thickness / 2 / Math.tan(shape.wall);
  const [top, middle, bottom] = [-lean, 0, lean].map((grown) =>
    crossings(outlines(shape, grown), y),
  );
  // Where a slanted wall closes a gap or a tip, the section at half height stands for that face.
  const [above, below] = [top, bottom].map((xs) => (xs.length === middle.length ? xs : middle));
  return range(middle.length / 2, (i) => [
    above[2 * i],
    above[2 * i + 1],
    below[2 * i + 1],
    below[2 * i],
  ]);
}

/** Shapes are drawn from the lowest layer up, on the background of the lowest patterned one. */
function topView({ layers, period, second }, paint) {
  const reach = 1.1 * Math.max(period, second[1]);
  const patterned = layers.filter(({ shapes }) => shapes.length).toReversed();
  const copies = (step) => {
    const aside = Math.min(Math.ceil(reach / step) + 1, 6);
    return range(2 * aside + 1, (index) => index - aside);
  };
  const sites = copies(second[1]).flatMap((n) =>
    copies(period).map((m) => [m * period + n * second[0], n * second[1]]),
  );
  const shapes = patterned.slice(-8).flatMap(({ shapes }) =>
    shapes.map((shape) => {
      const d = pathOf(outlines(shape, 0, second[1] / 2));
      const style = { d, fill: paint(shape.material), "fill-rule": "evenodd" };
      return sites.map((site) => h("path", { ...style, transform: `translate(${site})` }));
    }),
  );
  const [x, y] = [-(period + second[0]) / 2, -second[1] / 2];
  const box = { x: -reach, y: -reach, width: 2 * reach, height: 2 * reach };
  return h(
    "figure",
    { id: "top-view" },
    h(
      "svg",
      { viewBox: Object.values(box).join(" "), role: "img", "aria-label": "Top view" },
      h("rect", { ...box, fill: paint(patterned[0].material) }),
      h(
        "g",
        { transform: "scale(1 -1)" },
        shapes,
        h("path.rule", { d: `M${x} ${y}h${period}l${second}h${-period}Z` }),
      ),
    ),
    h("figcaption", "Top view, with one cell"),
  );
}
