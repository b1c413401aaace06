// Plain values, which are never changed in place, and cursors that edit a part of one.

const isObject = (value) => typeof value === "object" && value !== null;

/** Compares as JSON would: a key whose value is undefined is not there. */
export function isEqual(a, b) {
  if (a === b) return true;
  if (!isObject(a) || !isObject(b)) return false;
  if (Array.isArray(a)) return a.length === b.length && a.every((x, i) => isEqual(x, b[i]));
  return Object.keys({ ...a, ...b }).every((key) => isEqual(a[key], b[key]));
}

/** A key may be a user's text, such as `constructor`. */
export const own = (whole, key) =>
  isObject(whole) && Object.hasOwn(whole, key) ? whole[key] : undefined;

export const pick = (whole, keys) =>
  Object.fromEntries(Object.entries(whole ?? {}).filter(([key]) => keys.includes(key)));

export const mapValues = (whole, change) =>
  Object.fromEntries(Object.entries(whole).map(([key, value]) => [key, change(value, key)]));

export const range = (count, make) => Array.from({ length: count }, (_, index) => make(index));
export const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value == null) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return [low, high];
}

/** Undefined removes the key, or the list's item. */
function withKey(whole, key, value) {
  if (Array.isArray(whole)) return whole.toSpliced(key, 1, ...(value === undefined ? [] : [value]));
  const changed = { ...whole, [key]: value };
  if (value === undefined) delete changed[key];
  return changed;
}

/** A value, and the way to replace it within the whole that it is a part of. */
export class Cursor {
  constructor(value, update) {
    this.value = value;
    this.update = update;
  }

  set = (value) => this.update(() => value);
  merge = (fields) => this.update((whole) => ({ ...whole, ...fields }));
  push = (item) => this.update((list = []) => [...list, item]);
  remove = () => this.set(undefined);

  at(key) {
    return new Cursor(own(this.value, key), (change) =>
      this.update((whole) => withKey(whole, key, change(own(whole, key)))),
    );
  }

  /** Stands for a default until the first edit, which starts from that default. */
  or(fallback) {
    return new Cursor(this.value ?? fallback, (change) =>
      this.update((value) => change(value ?? fallback)),
    );
  }

  /** The same value in another form, such as another unit. */
  as(shown, stored) {
    return new Cursor(shown(this.value), (change) =>
      this.update((value) => stored(change(shown(value)))),
    );
  }

  /** Maps a cursor at each item of a list. */
  map(make) {
    return (this.value ?? []).map((_, index) => make(this.at(index), index));
  }
}
