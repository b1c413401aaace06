// Drags on a picture. A finger scrolls the page, unless the user has said that it should edit.
import { h } from "../core/dom.js";
import { look } from "../core/looks.js";
import { checkbox } from "./fields.js";

/** Only a device with a touch screen shows it. */
export const fingerSwitch = (text) => h("span.for-touch", checkbox(text, look("finger")));

/**
 * The properties of an element that can be dragged on. `start(event)` returns null, or the
 * functions `move(event)` and `end()`, which last for the drag, whatever is redrawn.
 */
export function dragging(start, { edits = true } = {}) {
  const takesTouch = edits && look("finger").value;
  return {
    class: takesTouch && "takes-touch",
    onpointerdown(down) {
      if (down.button !== 0 || (down.pointerType === "touch" && !takesTouch)) return;
      const [area, drag, listening] = [down.currentTarget, start(down), new AbortController()];
      if (!drag) return;
      area.setPointerCapture(down.pointerId);
      area.addEventListener("pointermove", drag.move, { signal: listening.signal });
      function end() {
        listening.abort();
        drag.end?.();
      }
      for (const name of ["pointerup", "pointercancel"]) {
        area.addEventListener(name, end, { signal: listening.signal });
      }
    },
  };
}

/** Where a pointer is in an element, as shares of its size from the lower left corner. */
export function sharesIn(element, { clientX, clientY }) {
  const { left, bottom, width, height } = element.getBoundingClientRect();
  return [(clientX - left) / width, (bottom - clientY) / height];
}
