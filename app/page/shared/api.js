// Every request to the service goes through here, so each one carries the API key.
import { byId, element } from "./dom.js";
import { askForKey, storedKey } from "./key.js";
import { pause } from "./pacing.js";

const LARGEST_PAGE = 500;
const BUSY_MS = 20_000; // How long a request waits for a service that is busy.
let waitingCount = 0;

/** A failure to show to the user. Its message may start with a field's path. */
export class Refusal extends Error {
  constructor(detail, status) {
    super(detail);
    this.status = status;
    this.mayPass = status === 0 || status === 429 || status >= 500;
  }
}

/** Aborting the signal hangs up, which stops the service's work. */
async function send(method, path, body, signal, deadline = performance.now() + BUSY_MS) {
  const key = storedKey();
  const isJson = body !== undefined && !(body instanceof FormData);
  const headers = {
    ...(key && { Authorization: `Bearer ${key}` }),
    ...(isJson && { "Content-Type": "application/json" }),
  };
  const options = { method, headers, signal, body: isJson ? JSON.stringify(body) : body };
  // Relative to the page, which a proxy may serve under a prefix.
  const response = await fetch(`.${path}`, options).catch(unanswered);
  if (response.ok) return response;
  const { status } = response;
  const { detail } = await response.json().catch(() => ({}));
  if (status === 401) {
    if (key === storedKey()) await askForKey();
    return send(method, path, body, signal);
  }
  const asked = [429, 503].includes(status) && response.headers.get("Retry-After");
  // Spread out, so that requests that were refused together do not return together.
  const waitMs = Math.max(1000 * parseInt(asked), 50) * (1 + Math.random() / 4);
  if (performance.now() + waitMs < deadline) {
    byId("busy").hidden = ++waitingCount === 0;
    await pause(waitMs);
    byId("busy").hidden = --waitingCount === 0;
    return send(method, path, body, signal, deadline);
  }
  throw new Refusal(detail ?? `The service answered ${status}.`, status);
}

function unanswered(error) {
  if (error.name === "AbortError") throw error;
  throw new Refusal("The service does not answer. Check that it is running.", 0);
}

const json = (response) => response.json().catch(unanswered);
export const get = (path) => send("GET", path).then(json);
export const post = (path, body, signal) => send("POST", path, body, signal).then(json);
export const remove = (path) => send("DELETE", path);

export async function listAll(path) {
  const items = [];
  for (;;) {
    const page = await get(`${path}?limit=${LARGEST_PAGE}&offset=${items.length}`);
    items.push(...page.items);
    if (!page.items.length || items.length >= page.total) return items;
  }
}

/** A plain link or image cannot send the key, so files are fetched and given a blob: address. */
export async function fetchFile(path, body) {
  const response = await send(body ? "POST" : "GET", path, body);
  const name = response.headers.get("Content-Disposition")?.match(/filename="(.+)"/)?.[1];
  return { name, blob: await response.blob().catch(unanswered) };
}

export async function download(path, body) {
  const { name, blob } = await fetchFile(path, body);
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
