// The model that a view works with, and the menu of all those of its family.
import { get, listAll } from "../core/api.js";
import { Query } from "../core/query.js";
import { menu } from "./fields.js";
import { option } from "./format.js";

const cards = new Query(({ id }, context) => get(`/v1/models/${encodeURIComponent(id)}`, context));
const lists = new Query((_, context) => listAll("/v1/models", context), { renewMs: () => 10_000 });

/** Returns the `result` for the card of the model at a cursor, and the `control` that picks it. */
export function chosenModel(cursor, family) {
  const result = cards.of({ id: cursor.value });
  const all = lists.of({ family, chosen: cursor.value }).value ?? [];
  const options = all.filter(({ problem }) => problem.family === family).map(option);
  return { result, control: menu("Model", cursor, options, { field: "model", id: "model" }) };
}
