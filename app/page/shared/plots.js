// Plotly, with the page's look. It reads labels as markup, so they are escaped here.
import { GRID } from "./colours.js";
import { loadPlotly } from "./plotly.js";

const CONFIG = { displayModeBar: false, showTips: false };
const onZoom = new WeakMap();

const resizing = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    const { width, height } = contentRect;
    const fits = Math.abs(width - target.layout.width) <= 1;
    if (width && !fits) window.Plotly.relayout(target, { width, height });
  }
});

const asText = (text) =>
  text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");

export const axis = (title, settings) => ({
  title: { text: asText(title), standoff: 8 },
  gridcolor: GRID,
  linecolor: "#c5cddc",
  zeroline: false,
  ticklabelstandoff: 4,
  exponentformat: "power",
  ...settings,
});

export const line = (name, x, y, style, settings) => ({
  name,
  x: Float64Array.from(x),
  y: Float64Array.from(y, (value) => value ?? NaN),
  mode: "lines",
  line: style,
  ...settings,
});

/**
 * Draws or updates a plot. The description is for screen readers. The user's zoom and hidden
 * curves stay until the layout's `uirevision` changes.
 */
export async function draw(area, description, traces, layout) {
  const Plotly = await loadPlotly();
  const isNew = !area.layout;
  const isZoomed = () => area.layout?.xaxis?.autorange === false;
  const columns = isZoomed() ? Infinity : area.clientWidth * devicePixelRatio || Infinity;
  const seen = traces.map((trace) => thinned(trace, columns));
  Object.assign(area, { role: "img", ariaLabel: description });
  onZoom.delete(area);
  await Plotly.react(
    area,
    seen.map((trace) => ({ ...trace, name: asText(trace.name ?? "") })),
    {
      width: area.clientWidth || undefined,
      height: area.clientHeight || undefined,
      font: { family: getComputedStyle(area).fontFamily, size: 12, color: "#46516a" },
      margin: { l: 58, r: 14, t: 30, b: 44 },
      legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom" },
      hoverlabel: { namelength: -1 },
      uirevision: true,
      ...layout,
    },
    CONFIG,
  );
  if (seen.some((trace, index) => trace !== traces[index])) {
    onZoom.set(area, () => {
      onZoom.delete(area);
      Plotly.restyle(area, { x: traces.map(({ x }) => x), y: traces.map(({ y }) => y) });
    });
  }
  if (!isNew) return;
  area.on("plotly_relayout", () => isZoomed() && onZoom.get(area)?.());
  resizing.observe(area);
}

/** Keeps a long line's ends, and its extremes in each pair of columns, so that no peak is lost. */
function thinned(trace, columns) {
  const { x, y } = trace;
  if (!y || y.length <= 2 * columns) return trace;
  const step = Math.ceil((2 * y.length) / columns);
  const kept = new Set([0]);
  for (let start = 0; start < y.length; start += step) {
    let [low, high] = [start, start];
    for (let index = start; index < Math.min(start + step, y.length); index++) {
      if (y[index] < y[low]) low = index;
      if (y[index] > y[high]) high = index;
    }
    kept.add(Math.min(low, high)).add(Math.max(low, high));
  }
  kept.add(y.length - 1);
  const pick = (values) => Float64Array.from(kept, (index) => values[index]);
  return { ...trace, x: pick(x), y: pick(y) };
}

/** Removes a plot, and frees it. */
export function discard(area) {
  resizing.unobserve(area);
  window.Plotly?.purge(area);
  area.remove();
}
