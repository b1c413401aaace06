// Turns drags on a spectrum's chart into changes of the target.
import { byId, chosen } from "../shared/dom.js";
import { rounded } from "../shared/format.js";

const REACH_PX = 8;

export function watchGestures(chart, response, state, { onMove, onEnd }) {
  const area = chart.surface;
  area.onpointerdown = (down) => {
    const start = chart.pointAt(down);
    if (down.button !== 0 || !start?.isInside) return;
    // The chart has room above 1, which a fraction of the power cannot use.
    const highest = state.card.problem.quantity === "other" ? Infinity : 1;
    const capped = (point) => ({ ...point, y: Math.min(point.y, highest) });
    const { target } = state;
    const tool = chosen(byId("tool"));
    const move =
      grabBand(target, response, start) ??
      (tool === "draw"
        ? pen(target, response, capped(start))
        : newBand(target, response, capped(start), tool));
    let hasMoved = false;
    area.setPointerCapture(down.pointerId);
    area.onpointermove = (event) => {
      hasMoved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3;
      if (!hasMoved) return;
      move(capped(chart.pointAt(event)));
      onMove();
    };
    area.onpointerup = area.onpointercancel = () => {
      area.onpointermove = area.onpointerup = area.onpointercancel = null;
      if (hasMoved) onEnd();
    };
  };
}

/** Rounding must not take a band's end off the axis. */
const onAxis = (x, [left, right]) => Math.min(Math.max(rounded(x), left), right);

function pen(target, response, start) {
  let last = start;
  return (point) => {
    target.stroke(response, last, point);
    last = point;
  };
}

function newBand(target, response, start, limit) {
  const band = { [limit]: rounded(start.y, 2), response: response || undefined };
  return ({ x, ends }) => {
    if (!target.bands.includes(band)) target.bands.push(band);
    band.start = onAxis(Math.min(start.x, x), ends);
    band.end = onAxis(Math.max(start.x, x), ends);
  };
}

/** A limit's line moves as a whole, or stretches when it is held by an end. */
function grabBand(target, response, { x, y, pixel, ends }) {
  for (const band of target.bandsOf(response)) {
    const limit = ["min", "max"].find((name) => Math.abs(band[name] - y) < REACH_PX * pixel.y);
    if (!limit) continue;
    const side = ["start", "end"].find((name) => Math.abs(band[name] - x) < REACH_PX * pixel.x);
    if (side) return (point) => (band[side] = onAxis(point.x, ends));
    const { start, end } = band;
    if ((x - start) * (x - end) > 0) continue;
    return (point) => {
      const room = [ends[0] - Math.min(start, end), ends[1] - Math.max(start, end)];
      const shift = Math.min(Math.max(point.x - x, room[0]), room[1]);
      band.start = onAxis(start + shift, ends);
      band.end = onAxis(end + shift, ends);
      band[limit] = rounded(point.y, 2);
    };
  }
  return null;
}
