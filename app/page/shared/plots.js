// Plotly, with the page's look. It reads labels as markup, so they are escaped here.
import { GRID } from "./colours.js";
import { element } from "./dom.js";

// Not imported, so that the first requests are answered while this large script is parsed.
const library = new Promise((resolve, reject) => {
  const onload = () => resolve(window.Plotly);
  document.head.append(element("script", { src: "page/plotly.min.js", onload, onerror: reject }));
});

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
  x,
  y,
  mode: "lines",
  line: style,
  ...settings,
});

/** Draws or updates a plot. The description is for screen readers. */
export async function draw(area, description, traces, layout) {
  const Plotly = await library;
  Object.assign(area, { role: "img", ariaLabel: description });
  await Plotly.react(
    area,
    traces.map((trace) => ({ ...trace, name: asText(trace.name ?? "") })),
    {
      width: area.clientWidth || undefined,
      height: area.clientHeight || undefined,
      font: { family: getComputedStyle(area).fontFamily, size: 12, color: "#46516a" },
      margin: { l: 58, r: 14, t: 30, b: 44 },
      legend: { orientation: "h", x: 1, xanchor: "right", y: 1, yanchor: "bottom" },
      hoverlabel: { namelength: -1 },
      ...layout,
    },
    { displayModeBar: false, showTips: false },
  );
  resizing.observe(area);
}

/** Empties an element that holds plots, and frees them. */
export function discardPlots(parent) {
  for (const area of parent.querySelectorAll(".js-plotly-plot")) {
    resizing.unobserve(area);
    window.Plotly.purge(area);
  }
  parent.replaceChildren();
}
