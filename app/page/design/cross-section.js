// A grating's cross-section, to one scale in both directions.
import { byId, element, fill, svg, swatch } from "../shared/dom.js";
import { number } from "../shared/format.js";

const [WIDTH, HEIGHT, SUBSTRATE, HEADROOM] = [386, 250, 22, 22];
const METALS = { Al: "#6f7b91", Ag: "#a9b0ba", Au: "#d9a520", Cu: "#c2703d" };
const OTHERS = ["#bfe0f5", "#c9e8cf", "#e6d3f0", "#f7dcc0", "#9fc4c9"];
const LABEL = { fill: "#46516a" };

/** A page of refractiveindex.info is shelf/book/page, and its book is the formula. */
function nameOf(material) {
  if (typeof material === "string") return material.split("/")[1];
  return material.name ?? `n = ${material.n}${material.k ? ` + ${material.k}i` : ""}`;
}

export function showCrossSection({ simulator: grating, parameters }, design) {
  if (!grating) return fill(byId("cross-section"));
  const lengthIn = (values) => (length) => (typeof length === "string" ? values[length] : length);
  const nm = (length) => Math.max(lengthIn(design)(length), 0);
  // The scale suits the largest design, so that it holds still while a slider moves.
  const highs = parameters.map(({ name, high }) => [name, Math.max(high, design[name])]);
  const mostNm = lengthIn(Object.fromEntries(highs));
  const tallestNm = grating.layers.reduce((sum, layer) => sum + mostNm(layer.thickness_nm), 0);
  const pxPerNm = Math.min(
    (HEIGHT - SUBSTRATE - HEADROOM) / tallestNm,
    WIDTH / (1.5 * mostNm(grating.period_nm)),
  );
  const [period, width] = [grating.period_nm, grating.width_nm].map((each) => nm(each) * pxPerNm);
  const aside = Math.min(Math.ceil(WIDTH / 2 / period), 50);
  const centres = Array.from(
    { length: 2 * aside },
    (_, i) => WIDTH / 2 + (i - aside + 0.5) * period,
  );

  const materials = [...grating.layers.map((layer) => layer.material), grating.substrate];
  const names = [...new Set(materials.map(nameOf))];
  const others = names.filter((name) => !METALS[name]);
  const colourOf = (name) => METALS[name] ?? OTHERS[others.indexOf(name) % OTHERS.length];
  const box = (material, x, y, width, height) =>
    svg("rect", { x, y, width, height, fill: colourOf(nameOf(material)) });

  let top = HEIGHT - SUBSTRATE;
  const shapes = [box(grating.substrate, 0, top, WIDTH, SUBSTRATE)];
  for (const { shape, material, thickness_nm: thickness } of grating.layers.toReversed()) {
    const height = nm(thickness) * pxPerNm;
    top -= height;
    if (shape === "film") shapes.push(box(material, 0, top, WIDTH, height));
    else shapes.push(...centres.map((x) => box(material, x - width / 2, top, width, height)));
    if (typeof thickness === "string" && height > 7) {
      const place = { x: (WIDTH - period + width) / 2 + 5, y: top + height / 2 + 4 };
      shapes.push(svg("text", { ...place, ...LABEL }, thickness));
    }
  }
  const stated = (length, word) =>
    `${typeof length === "string" ? length : word} = ${number(nm(length), 4)} nm`;
  const periodText = stated(grating.period_nm, "period");
  shapes.push(
    svg("path", {
      d: `M${(WIDTH - period) / 2} ${top - 10} v8 v-4 h${period} v-4 v8`,
      fill: "none",
      stroke: LABEL.fill,
    }),
    svg("text", { x: WIDTH / 2, y: top - 11, "text-anchor": "middle", ...LABEL }, periodText),
  );

  const key = names.map((name) => element("span", {}, swatch(colourOf(name)), name));
  const frame = { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Cross-section" };
  fill(
    byId("cross-section"),
    svg("svg", frame, shapes),
    element(
      "p",
      { className: "row hint" },
      key,
      `To scale. Ridges: ${stated(grating.width_nm, "width")}`,
    ),
  );
}
