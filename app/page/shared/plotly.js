// Loads Plotly, which is large and holds the page up while it starts, as late as goes unnoticed.
import { Refusal } from "./api.js";
import { element } from "./dom.js";

const ADDRESS = "page/plotly.min.js";
let loading = null;

export function loadPlotly() {
  return (loading ??= new Promise((resolve, reject) => {
    const script = element("script", { src: ADDRESS, onload: () => resolve(window.Plotly) });
    script.onerror = () => {
      script.remove();
      loading = null;
      reject(new Refusal("The plotting library has not loaded.", 0));
    };
    document.head.append(script);
  }));
}

/** A failure is left for the first plot to meet again and report. */
const startPlotly = () => void loadPlotly().catch(() => {});

/** Downloads it when the browser is idle, and starts it once the user heads for this link. */
export function anticipatePlotly(link) {
  const whenIdle = window.requestIdleCallback ?? setTimeout; // Safari has none.
  whenIdle(() => {
    if (!loading) document.head.append(element("link", { rel: "prefetch", href: ADDRESS }));
  });
  link.onfocus = startPlotly;
  link.onpointerenter = ({ buttons }) => buttons || startPlotly(); // Not in the middle of a drag.
}
