// Turns drags on a spectrum's plot into changes of the target.
import { byId, chosen } from "../shared/dom.js";
import { rounded } from "../shared/format.js";
import { MARGIN } from "../shared/plots.js";

const REACH_PX = 8;

export function watchGestures(area, response, state, { onMove, onEnd }) {
  area.onpointerdown = (down) => {
    if (down.button !== 0 || !area.layout) return;
    // The plot has room above 1, which a fraction of the power cannot use.
    const highest = state.card.problem.quantity === "other" ? Infinity : 1;
    const start = pointAt(area, down, highest);
    if (!start.isInside) return;
    const { target } = state;
    const tool = chosen(byId("tool"));
    const move =
      grabBand(target, response, start) ??
      (tool === "draw" ? pen(target, response, start) : newBand(target, response, start, tool));
    let hasMoved = false;
    area.setPointerCapture(down.pointerId);
    area.onpointermove = (event) => {
      hasMoved ||= Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY) > 3;
      if (!hasMoved) return;
      move(pointAt(area, event, highest));
      onMove();
    };
    area.onpointerup = area.onpointercancel = () => {
      area.onpointermove = area.onpointerup = area.onpointercancel = null;
      if (hasMoved) onEnd();
    };
  };
}

/** The pointer in the axes' units, kept within them, and how near counts as touching. */
function pointAt(area, { clientX, clientY }, highest) {
  const box = area.getBoundingClientRect();
  const [width, height] = [box.width - MARGIN.l - MARGIN.r, box.height - MARGIN.t - MARGIN.b];
  const across = (clientX - box.left - MARGIN.l) / width;
  const up = (box.bottom - MARGIN.b - clientY) / height;
  const [[left, right], [bottom, top]] = [area.layout.xaxis.range, area.layout.yaxis.range];
  const clamped = (share) => Math.min(Math.max(share, 0), 1);
  return {
    x: left + clamped(across) * (right - left),
    y: Math.min(bottom + clamped(up) * (top - bottom), highest),
    isInside: Math.abs(across - 0.5) < 0.52 && Math.abs(up - 0.5) <= 0.5,
    reach: { x: (REACH_PX * (right - left)) / width, y: (REACH_PX * (top - bottom)) / height },
    ends: [left, right],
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
function grabBand(target, response, { x, y, reach, ends }) {
  for (const band of target.bands.filter((each) => (each.response ?? "") === response)) {
    const limit = ["min", "max"].find((name) => Math.abs(band[name] - y) < reach.y);
    if (!limit) continue;
    const side = ["start", "end"].find((name) => Math.abs(band[name] - x) < reach.x);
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
