// Reads a grid of sizes from a text file. The service judges the sizes themselves.
import { Refusal } from "../shared/api.js";

/** Takes rows of numbers, with an empty line between grids, or the same as JSON. */
export async function readLayout(file) {
  const text = (await file.text()).trim();
  const grids = text.startsWith("[") ? jsonGrids(text) : text.split(/\n\s*\n/).map(textGrid);
  const [rows, columns] = [grids[0]?.length, grids[0]?.[0]?.length];
  const isRow = (row) => Array.isArray(row) && row.length === columns && row.every(Number.isFinite);
  const isGrid = (grid) => Array.isArray(grid) && grid.length === rows && grid.every(isRow);
  if (!columns || !grids.every(isGrid)) {
    throw new Refusal(
      `geometry: ${file.name} is not a grid of sizes. Give equally long rows of numbers, ` +
        "as CSV or JSON, with no heading.",
    );
  }
  return grids;
}

function jsonGrids(text) {
  try {
    const parsed = JSON.parse(text);
    return Array.isArray(parsed[0][0]) ? parsed : [parsed];
  } catch {
    return [];
  }
}

function textGrid(text) {
  // Where semicolons or tabs part the cells, a comma is a decimal point.
  const plain = /[;\t]/.test(text) ? text.replaceAll(",", ".") : text;
  return plain.split("\n").map((row) =>
    row
      .trim()
      .split(/\s*[,;]\s*|\s+/)
      .map((cell) => Number(cell || NaN)),
  );
}

/** A grid of the problem's own shape holds its blocks. Any other holds single elements. */
export function blockOf(grids, { blocks, block }) {
  return grids[0].length === blocks[0] && grids[0][0].length === blocks[1] ? block : 1;
}
