// Every request to the service goes through here, so each one carries the API key.
import { redraw } from "./dom.js";
import { askForKey, storedKey } from "./key.js";

const LARGEST_PAGE = 500;
const BUSY_MS = 20_000; // How long a request waits for a service that is busy.
let waitingCount = 0;

export const isServiceBusy = () => waitingCount > 0;
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** A failure to show to the user. `field` is the path of its cause, and `detail` includes that. */
export class Refusal extends Error {
  constructor(message, { detail = message, field = null, code = null, status = 422 } = {}) {
    super(message);
    Object.assign(this, { detail, field, code });
    this.mayPass = status === 0 || status === 429 || status >= 500;
  }

  /** Any other error is the page's own. It is shown too, so that nothing old looks current. */
  static from(error) {
    if (error instanceof Refusal) return error;
    reportError(error);
    return new Refusal(`The page has failed: ${error.message}`, { status: 0 });
  }
}

async function send(method, path, options = {}, deadline = performance.now() + BUSY_MS) {
  const { body, signal } = options;
  const key = storedKey();
  const isJson = body !== undefined && !(body instanceof FormData);
  const headers = {
    ...options.headers,
    ...(key && { Authorization: `Bearer ${key}` }),
    ...(isJson && { "Content-Type": "application/json" }),
  };
  const request = { method, headers, signal, body: isJson ? JSON.stringify(body) : body };
  const response = await fetch(addressOf(path), request).catch(unanswered);
  if (response.ok) return response;
  const { status } = response;
  const refused = await response.json().catch(() => ({}));
  if (status === 401) {
    if (key === storedKey()) await askForKey();
    return send(method, path, options);
  }
  const asked = [429, 503].includes(status) && response.headers.get("Retry-After");
  // Spread out, so that requests that were refused together do not return together.
  const waitMs = Math.max(1000 * parseInt(asked), 50) * (1 + Math.random() / 4);
  if (performance.now() + waitMs < deadline) {
    await waitInLine(waitMs);
    return send(method, path, options, deadline);
  }
  const message = refused.message ?? refused.detail ?? `The service answered ${status}.`;
  throw new Refusal(message, { ...refused, status });
}

/** Relative to the page, which a proxy may serve under a path. */
export const addressOf = (path) => new URL(`.${path}`, document.baseURI).href;

async function waitInLine(ms) {
  waitingCount++;
  redraw();
  await pause(ms);
  waitingCount--;
  redraw();
}

function unanswered(error) {
  if (error.name === "AbortError") throw error;
  throw new Refusal("The service does not answer. Check that it is running.", { status: 0 });
}

const json = (response) => response.json().catch(unanswered);
export const get = (path, { signal } = {}) => send("GET", path, { signal }).then(json);
export const post = (path, body, { signal, headers } = {}) =>
  send("POST", path, { body, signal, headers }).then(json);
export const remove = (path) => send("DELETE", path);
export const patch = (path, body) => send("PATCH", path, { body });

export async function listAll(path, context) {
  const items = [];
  for (;;) {
    const page = await get(`${path}?limit=${LARGEST_PAGE}&offset=${items.length}`, context);
    items.push(...page.items);
    if (!page.items.length || items.length >= page.total) return items;
  }
}

/** A plain link or image cannot send the key, so files are fetched. */
export async function fetchFile({ path, body }, { signal } = {}) {
  const response = await send(body ? "POST" : "GET", path, { body, signal });
  const name = response.headers.get("Content-Disposition")?.match(/filename="(.+)"/)?.[1];
  const blob = await response.blob().catch(unanswered);
  return new File([blob], name ?? "", { type: blob.type });
}
