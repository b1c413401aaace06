// Every request to the service goes through here, so each one carries the API key.
import { element } from "./dom.js";
import { askForKey, storedKey } from "./key.js";

const LARGEST_PAGE = 500;

/** A failure to show to the user. Its message may start with a field's path. */
export class Refusal extends Error {
  constructor(detail, status) {
    super(detail);
    this.status = status;
  }
}

async function send(method, path, body) {
  const key = storedKey();
  const isJson = body !== undefined && !(body instanceof FormData);
  const headers = {
    ...(key && { Authorization: `Bearer ${key}` }),
    ...(isJson && { "Content-Type": "application/json" }),
  };
  const options = { method, headers, body: isJson ? JSON.stringify(body) : body };
  // Relative to the page, which a proxy may serve under a prefix.
  const response = await fetch(`.${path}`, options).catch(() => {
    throw new Refusal("The service does not answer. Check that it is running, and try again.");
  });
  if (response.status === 401) {
    if (key === storedKey()) await askForKey();
    return send(method, path, body);
  }
  if (response.ok) return response;
  const { detail } = await response.json().catch(() => ({}));
  throw new Refusal(detail ?? `The service answered ${response.status}.`, response.status);
}

export const get = async (path) => (await send("GET", path)).json();
export const post = async (path, body) => (await send("POST", path, body)).json();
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
  return { name, blob: await response.blob() };
}

export async function download(path, body) {
  const { name, blob } = await fetchFile(path, body);
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
