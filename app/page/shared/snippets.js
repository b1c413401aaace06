// A view's request as Python and as curl, to copy into a script.
import { addressOf } from "../core/api.js";
import { h } from "../core/dom.js";
import { storedKey } from "../core/key.js";
import { look } from "../core/looks.js";
import { card } from "./cards.js";
import { button, segments } from "./fields.js";

const WIDTH = 88;
const CONSTANTS = new Map([[true, "True"], [false, "False"], [null, "None"]]); // prettier-ignore
const METHODS = {
  "/v1/designs": "design",
  "/v1/spectra": "spectrum",
  "/v1/yield": "fabrication_yield",
  "/v1/far-fields": "far_field",
  "/v1/datasets": "upload",
};

/** Takes {title: {path, body}}, and leaves out a request with no body. */
export function snippetCard(requests) {
  const choice = look("language").or("none");
  const tools = segments("Language", choice, { none: "Hide", Python: "Python", curl: "curl" });
  const write = { Python: python, curl }[choice.value];
  const blocks = Object.entries(requests).map(([title, request]) => {
    if (!write || !request.body) return null;
    const text = write(request);
    const copy =
      navigator.clipboard &&
      button("Copy", () => navigator.clipboard.writeText(text), { class: "link" });
    return [h("div.row", h("h3", title), copy), h("pre", { tabindex: 0 }, text)];
  });
  return card({ id: "snippets", title: "As code", tools }, blocks);
}

function python({ path, body: { files, ...body } }) {
  const names = files?.map(({ name }) => name);
  const fields = given(body).map(([name, value]) => `${name}=${literal(value, "    ")}`);
  const all = [...(names ? [literal(names.length > 1 ? names : names[0], "    ")] : []), ...fields];
  const call = `(\n${all.map((each) => `    ${each},\n`).join("")})`;
  return [
    "from lightloom.client import Client\n",
    `client = Client(${JSON.stringify(addressOf("/").slice(0, -1))})`,
    `answer = client.${path === "/v1/jobs" ? `jobs.submit${call}.wait()` : METHODS[path] + call}`,
  ].join("\n");
}

const given = (fields) => Object.entries(fields).filter(([, value]) => value !== undefined);

/** A list of numbers stays on one line, however long it is. */
function literal(value, indent) {
  if (CONSTANTS.has(value)) return CONSTANTS.get(value);
  if (typeof value !== "object") return JSON.stringify(value);
  const [isList, inner] = [Array.isArray(value), `${indent}    `];
  const items = isList
    ? value.map((each) => literal(each ?? null, inner))
    : given(value).map(([key, each]) => `${JSON.stringify(key)}: ${literal(each, inner)}`);
  const [open, close] = isList ? "[]" : "{}";
  const line = open + items.join(", ") + close;
  if (inner.length + line.length <= WIDTH || typeof value[0] === "number") return line;
  return `${open}\n${items.map((each) => `${inner}${each},\n`).join("")}${indent}${close}`;
}

function curl({ path, body: { files, ...body } }) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const form = () => [
    ...files.map(({ name }) => `-F ${quoted(`file=@${JSON.stringify(name)}`)}`),
    ...given(body).flatMap(([name, values]) =>
      [values].flat().map((value) => `--form-string ${quoted(`${name}=${value}`)}`),
    ),
  ];
  return [
    `curl ${quoted(addressOf(path))}`,
    ...(storedKey() ? ['-H "Authorization: Bearer $LIGHTLOOM_API_KEY"'] : []),
    ...(files ? form() : [`--json ${quoted(JSON.stringify(body))}`]),
  ].join(" \\\n  ");
}
