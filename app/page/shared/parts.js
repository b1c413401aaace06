// Small parts that show things.
import { h } from "../core/dom.js";
import { cancel, isLive } from "../core/jobs.js";
import { warnings } from "./cards.js";
import { duration } from "./format.js";

export const hint = (...text) => h("p.hint", text);
export const badge = (text, kind) => h("span.badge", { class: kind }, text);
export const verdict = (isMet) => (isMet ? badge("met", "met") : badge("not met", "missed"));
export const tile = (value, caption) => h("div", h("strong", value), caption);
export const tiles = (...children) => h("div.tiles", { "aria-live": "polite" }, children);
export const swatch = (colour, opacity = 1) =>
  h("span.swatch", { style: `background: ${colour}; opacity: ${opacity}` });

/** A cell that is false is left out, as is such a heading. */
const cells = (tag, contents, props = {}) =>
  contents.map((each) => each !== false && h(tag, props, each));
export const row = (props, contents) => h("tr", props, cells("td", contents));

export function table(headings, rows) {
  const head = h("thead", h("tr", cells("th", headings, { scope: "col" })));
  return h("div.scroll", h("table", head, h("tbody", rows)));
}

/** Lists [term, text] pairs, without those that have no text. */
export const facts = (pairs) =>
  h(
    "dl.facts",
    pairs.map(([term, text]) => Boolean(text) && [h("dt", term), h("dd", text)]),
  );

export function progress({ state, progress: value, seconds_left: left }) {
  const text = state === "queued" ? "waiting" : left != null && `${duration(left)} left`;
  return h("span.progress", h("progress", { value, "aria-label": "Progress" }), text);
}

/** A live job's progress, with a button that ends it. A failure to do so leaves it as it is. */
export function following(job) {
  if (!job || !isLive(job)) return job?.state === "cancelled" && hint("It was stopped.");
  const onclick = () => cancel(job.id).catch(() => {});
  return [
    h("div.row", progress(job), h("button", { type: "button", onclick }, "Stop")),
    warnings(job.warnings),
  ];
}
