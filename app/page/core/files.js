// Users' files as plain values, so that they can be among a view's inputs, and downloads.
import { Refusal, fetchFile } from "./api.js";

const MOST_EMBEDDED_BYTES = 1 << 20;
const largeFiles = new Map();

/** `crypto.randomUUID` is missing on a page that is served over plain HTTP. */
export const uniqueKey = () => crypto.getRandomValues(new BigUint64Array(2)).join("-");

/** A small file holds its content, and so outlasts a reload. A large one is only referred to. */
export async function asValue(file) {
  if (file.size > MOST_EMBEDDED_BYTES) {
    const key = uniqueKey();
    largeFiles.set(key, file);
    return { name: file.name, key };
  }
  const bytes = new Uint8Array(await file.arrayBuffer());
  return {
    name: file.name,
    base64: btoa(Array.from(bytes, (x) => String.fromCharCode(x)).join("")),
  };
}

function asFile({ name, key, base64 }) {
  if (!key) return new File([Uint8Array.from(atob(base64), (x) => x.charCodeAt(0))], name);
  if (largeFiles.has(key)) return largeFiles.get(key);
  throw new Refusal(`${name} is too large for the page to keep. Choose it again.`, {
    field: "file",
  });
}

/** The multipart body of a request with `files`. A list gives its field several times. */
export function formOf({ files, ...fields }) {
  const form = new FormData();
  for (const file of files) form.append("file", asFile(file));
  for (const [name, values] of Object.entries(fields)) {
    for (const value of [values].flat()) if (value != null) form.append(name, value);
  }
  return form;
}

export function save(file) {
  const href = URL.createObjectURL(file);
  Object.assign(document.createElement("a"), { href, download: file.name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** The work of a query whose request is a file's `path`, with the `body` to post, if any. */
export const download = (request, context) => fetchFile(request, context).then(save);
