// The charts of a study, with the tools that set its target.
import { h } from "../core/dom.js";
import { extent } from "../core/values.js";
import { chart } from "../plots/chart.js";
import { card } from "../shared/cards.js";
import { button, dropping, fileButton, segments } from "../shared/fields.js";
import { axisTitle, quantityTitle } from "../shared/format.js";
import { fingerSwitch } from "../shared/pointer.js";
import { editing } from "./gestures.js";
import { marksOf } from "./marks.js";
import { measuredFields } from "./measured.js";

const TOOLS = { zoom: "Zoom", draw: "Draw", min: "At least", max: "At most" };
const SCALES = { whole: "Whole", fit: "Fit", log: "Log" };

export function spectrumCard(study, { tools, results = [], onClick, note }) {
  const { inputs, problem, axis, responses, target, measured } = study;
  const [low, high] = extent(axis.points);
  const charts = responses.map((response) => {
    const { y, marks } = marksOf(study, response);
    const label = response.name || problem.simulator?.polarization;
    return chart({
      id: `${study.view} ${response.name}`,
      x: { title: axisTitle(axis.unit), range: low < high ? [low, high] : [low - 1, high + 1] },
      y: { title: [quantityTitle(response.quantity), label].filter(Boolean).join(": "), ...y },
      marks,
      height: responses.length > 1 ? 230 : 320,
      onDrag: editing(study, response),
      onClick: onClick && ((point) => onClick(point, response)),
    });
  });
  function clear() {
    target.merge({ curves: {} });
    measured.close();
  }
  const upload = fileButton("Measured file…", measured.take, {
    id: "measured-file",
    multiple: true,
  });
  return card(
    {
      id: "spectrum",
      title: "Spectrum",
      tools: [tools, upload],
      results: [measured.result, ...results],
      ...dropping(measured.take),
    },
    measuredFields(measured, responses),
    h("div", { "data-field": "spectrum" }, charts),
    h(
      "div.row",
      segments("A drag on the plot", study.tool, TOOLS),
      segments("Scale", inputs.at("scale"), SCALES),
      Object.keys(study.curves).length > 0 && button("Clear curve", clear),
      fingerSwitch("A finger edits"),
      h("span.hint", note),
    ),
  );
}
