// How things are being looked at: a zoom, a pointer, an open panel. These are no inputs, so
// nothing is computed from them, and Undo and Save leave them out.
import { redraw } from "./dom.js";
import { Cursor, isEqual } from "./values.js";

const looks = new Map();

export const look = (name) =>
  new Cursor(looks.get(name), (change) => {
    const before = looks.get(name);
    looks.set(name, change(before));
    if (!isEqual(before, looks.get(name))) redraw();
  });
