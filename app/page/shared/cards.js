// Cards show results by one rule: a value for other inputs fades, and its messages are withheld.
import { h } from "../core/dom.js";

/** The service puts the names of fields between backticks. */
const withCode = (text) =>
  text.split("`").map((part, index) => (index % 2 ? h("code", part) : part));

export const warnings = (texts) =>
  [...new Set(texts)].map((text) => h("p.warning", { role: "status" }, withCode(text)));

/** A card is busy while any of its results is awaited, and shows their refusals and warnings. */
export function card({ id, title, tools, results = [], ...props }, ...content) {
  const isBusy = results.some((result) => result.isBusy);
  return h(
    "section.card",
    { id, key: id, "aria-label": title, "aria-busy": `${isBusy}`, ...props },
    h("header", h("h2", title), tools),
    results.map(refusalOf),
    content,
    warnings(results.flatMap(({ current }) => current?.warnings ?? [])),
  );
}

/** Wraps what is drawn from a result's value, or nothing while there is none. */
export const from = (result, describe) =>
  result.value != null && h("div.result", fading(result), describe(result.value));

export const fading = (result) => ({ class: result.isStale && "stale" });

/** A result's refusal and warnings, for a place other than a card's own. */
export const messagesOf = (result) => [refusalOf(result), warnings(result.current?.warnings)];

function refusalOf({ refusal, retry }) {
  return refusal && { ...errorLine(refusal.detail, refusal.mayPass && retry), refusal, retry };
}

const errorLine = (text, retry) =>
  h(
    "p.error",
    { role: "alert" },
    withCode(text),
    retry && h("button.link", { type: "button", onclick: retry }, "Try again"),
  );

/**
 * Moves each refusal in a description to the element whose `data-field` matches most of its path.
 * There it needs no path. One that several results share is shown once.
 */
export function withRefusalsPlaced(tree) {
  const places = [...descendants(tree)];
  const seen = new Set();
  for (const { node, parent } of places.filter(({ node }) => node.refusal)) {
    const { refusal, retry } = node;
    const place = bestPlace(places, refusal.field);
    const isRepeat = seen.has(refusal.message);
    seen.add(refusal.message);
    if (place || isRepeat) parent.children.splice(parent.children.indexOf(node), 1);
    if (!place || isRepeat) continue;
    place.node.props.class = `${place.node.props.class ?? ""} refused`;
    // A line of fields stays whole, with the refusal under it.
    const anchor = isLine(place.parent) ? places.find(({ node }) => node === place.parent) : place;
    const line = { ...errorLine(refusal.message, refusal.mayPass && retry), id: refusal.message };
    anchor.parent.children.splice(anchor.parent.children.indexOf(anchor.node) + 1, 0, line);
  }
  return tree;
}

const isLine = ({ tag, props }) => tag === "header" || /\b(row|fields)\b/.test(props.class);

function* descendants(parent) {
  for (const node of parent.children ?? []) {
    yield { node, parent };
    yield* descendants(node);
  }
}

/** A field matches anywhere in a path, since a job or a problem puts its own name in front. */
function bestPlace(places, path) {
  if (!path) return null;
  const parts = (text) => `.${text.replaceAll("[", ".").replaceAll("]", "")}.`;
  let [best, bestLength] = [null, 0];
  for (const place of places) {
    for (const field of [place.node.props?.["data-field"] ?? []].flat()) {
      if (field.length > bestLength && parts(path).includes(parts(field))) {
        [best, bestLength] = [place, field.length];
      }
    }
  }
  return best;
}
