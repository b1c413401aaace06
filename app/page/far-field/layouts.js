// A layout is {geometry, block}: sizes as [parameter][row][column], of block × block elements.
import { Refusal, post } from "../core/api.js";
import { formOf } from "../core/files.js";
import { Query } from "../core/query.js";
import { clamp, extent, range } from "../core/values.js";
import { number, rounded } from "../shared/format.js";

const BLOCK_NOTE = "# A lightloom layout, in blocks of side";
const LIKELY_UNITS = { nm: 1e-3, mm: 1e3, m: 1e6 }; // In µm.

export const shapeOf = ({ geometry }) => [geometry[0].length, geometry[0][0].length];

export function randomLayout({ parameters, blocks: [rows, columns], block }, random = Math.random) {
  const geometry = parameters.map(({ low, high }) => {
    const size = () => clamp(rounded(low + random() * (high - low)), low, high);
    return range(rows, () => range(columns, size));
  });
  return { geometry, block };
}

/** The view always opens on the same layout. This is Park and Miller's generator. */
export function repeatableRandom() {
  let seed = 2024;
  return () => (seed = (seed * 48271) % 2147483647) / 2147483647;
}

/** Sets every cell on the line between two, so that a quick stroke leaves no gaps. */
export function painted({ geometry, block }, from, to, sizes) {
  const steps = Math.max(...from.map((place, axis) => Math.abs(to[axis] - place)), 1);
  const cells = range(steps + 1, (step) =>
    from.map((place, axis) => Math.round(place + ((to[axis] - place) * step) / steps)),
  );
  const grids = geometry.map((grid, index) => {
    const rows = [...grid];
    for (const [row, column] of cells) rows[row] = rows[row].with(column, sizes[index] ?? 0);
    return rows;
  });
  return { geometry: grids, block };
}

export function filled({ geometry, block }, sizes) {
  const grids = geometry.map((grid, index) => grid.map((row) => row.map(() => sizes[index] ?? 0)));
  return { geometry: grids, block };
}

export function layoutCsv({ geometry, block }) {
  const grids = geometry.map((grid, index) => [`# size = ${index + 1}`, ...grid].join("\n"));
  return new File([`${BLOCK_NOTE} ${block}\n${grids.join("\n")}\n`], "layout.csv");
}

export const usualSizeUm = ({ parameters, simulator }, setup) =>
  parameters[0].high * (setup.pitch_um ? setup.pitch_um / simulator.pitch_um : 1);

/** A grid of the problem's own shape holds its blocks, and any other single elements. */
export const layoutFiles = new Query(async ({ file, blocks, block, usualUm }, context) => {
  const form = formOf({ files: [file] });
  const read = await post("/v1/files/geometry", form, context);
  checkUnit(extent(read.geometry[0].flat())[1], usualUm);
  const start = await form.get("file").slice(0, 100).text();
  const stated = start.startsWith(BLOCK_NOTE) && parseInt(start.slice(BLOCK_NOTE.length));
  return { ...read, block: stated || (`${shapeOf(read)}` === `${blocks}` ? block : 1) };
});

function checkUnit(largestUm, usualUm) {
  const fits = (size) => size > usualUm / 30 && size < 30 * usualUm;
  if (fits(largestUm) || largestUm === 0) return;
  const unit = Object.keys(LIKELY_UNITS).find((each) => fits(largestUm * LIKELY_UNITS[each]));
  const remedy = unit
    ? `If they are in ${unit}, put a line such as "Sizes in ${unit}" above them.`
    : "Give them in µm.";
  const cause = `Its sizes reach ${number(largestUm)} µm, and this model's ${number(usualUm)} µm.`;
  throw new Refusal(`${cause} ${remedy}`, { field: "file" });
}
