// The share of fabricated devices that would meet the bands.
import { post } from "../shared/api.js";
import { byId, fill, tile } from "../shared/dom.js";
import { percent } from "../shared/format.js";
import { showWarnings } from "../shared/messages.js";

export function requestYield({ card, target }, design) {
  const relative = byId("error-percent").valueAsNumber / 100;
  const errors = Object.fromEntries(Object.keys(design).map((name) => [name, { relative }]));
  const { bands, axisUnit } = target;
  return post("/v1/yield", { model: card.id, design, errors, bands, axis_unit: axisUnit });
}

/** Null clears it. */
export function showYield(answer) {
  showWarnings(byId("specification"), answer?.warnings ?? []);
  if (!answer) return fill(byId("yield"));
  const { share, interval, importance, most_important: culprit } = answer;
  fill(
    byId("yield"),
    tile(percent(share), "of devices meet every band"),
    tile(interval.map((end) => percent(end)).join(" to "), "at 95 % confidence"),
    culprit && tile(culprit, `matters most: ${percent(importance[culprit], 2)} of the variance`),
  );
}
