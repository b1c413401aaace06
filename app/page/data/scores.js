// Held-out scores, of one model or of several side by side.
import { number, words } from "../shared/format.js";
import { row, table } from "../shared/parts.js";

const ACRONYMS = /\b(mse|mae|mare|nll|rms)\b/g;
const scoreName = (key) => words(key).replace(ACRONYMS, (word) => word.toUpperCase());

/** Takes {column heading: scores}, and leaves out a column that has none. */
export function scoreTable(columns) {
  const shown = Object.entries(columns).filter(([, scores]) => scores);
  const keys = new Set(shown.flatMap(([, scores]) => Object.keys(scores)));
  const rows = [...keys].map((key) =>
    row({}, [scoreName(key), ...shown.map(([, scores]) => number(scores[key]))]),
  );
  return table(["On held-out rows", ...shown.map(([heading]) => heading)], rows);
}
