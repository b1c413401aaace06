// The table of candidates: what to build, the component it came from, and how close it comes.
import { h } from "../core/dom.js";
import { download } from "../core/files.js";
import { Query } from "../core/query.js";
import { colour } from "../plots/colours.js";
import { card, from } from "../shared/cards.js";
import { numberField, runButton } from "../shared/fields.js";
import { count, number, withUnit } from "../shared/format.js";
import { hint, row, swatch, table, verdict } from "../shared/parts.js";
import { readable } from "../shared/units.js";

const tables = new Query(download);

export function candidatesCard(study, { tools, advice }, ...content) {
  const { inputs, proposal, measured, common, searchBody } = study;
  const setting = (label, field, props) =>
    numberField(label, inputs.at("search").at(field), { field, name: field, min: 0, ...props });
  // The table is written from the very candidates that are shown, with what was said of the file.
  const shown = !proposal.isBusy && proposal.current;
  const warnings = shown && [...(measured.result.current?.warnings ?? []), ...shown.warnings];
  const csv = shown
    ? {
        path: "/v1/designs/csv",
        body: { model: common.model, problem: common.problem, proposal: { ...shown, warnings } },
      }
    : null;
  const settings = [
    setting("At most", "top_k", { step: 1 }),
    setting("Grid", "grid", { placeholder: "none" }),
    searchBody?.spectrum &&
      setting("Tolerance", "tolerance", { placeholder: proposal.value?.tolerance ?? "usual" }),
    tools,
    runButton("CSV", tables, csv),
  ];
  return card(
    {
      id: "candidates",
      title: "Candidates",
      tools: settings,
      results: [proposal, tables.read(csv)],
    },
    content,
    from(proposal, (answer) => candidateTable(study, answer)),
    !proposal.value &&
      hint(searchBody ? advice : "Draw a curve or add a band to say what the design should do."),
  );
}

function candidateTable({ inputs, problem, chosen }, answer) {
  const { candidates } = answer;
  if (!candidates.length) return hint("No design was found.");
  const columns = [...problem.parameters, ...problem.links].map(({ name, unit }) => ({
    name,
    ...readable(unit, candidates[0].design[name] ?? 1),
  }));
  const has = (field) => candidates.some((candidate) => candidate[field] != null);
  const rows = candidates.map((candidate, index) => {
    const choice = h("input", {
      type: "radio",
      name: "candidate",
      checked: index === chosen,
      style: `accent-color: ${colour(index)}`,
    });
    // The arrow keys click a radio button too.
    return row({ onclick: () => inputs.merge({ chosen: index }) }, [
      h("label", choice, swatch(colour(index)), index + 1),
      ...outcomeOf(candidate, has("mse")),
      ...columns.map((column) => cellOf(candidate, column)),
      has("pi") && number(candidate.pi, 2),
    ]);
  });
  const names = columns.map(({ name, unit }) => withUnit(name, unit));
  const outcomes = has("fit") ? ["Noise", "Reduced χ²"] : ["Target", has("mse") && "RMS error"];
  return [
    table(["#", ...outcomes, ...names, has("pi") && "Π"], rows),
    hint(notesOn(answer, has).join(" ")),
  ];
}

function notesOn({ candidates, tolerance, solves, stopped }, has) {
  if (has("fit")) return ["Under each value is the fit's 90 % interval."];
  const isSolved = candidates[0].checked_by === "solver";
  return [
    isSolved
      ? "The solver has confirmed these figures."
      : "These figures are the surrogate's, with no solver to confirm them.",
    has("mse") &&
      tolerance &&
      `A curve is met within an RMS error of ${number(tolerance)}, ` +
        `and ${number(5 * tolerance)} at any point.`,
    has("pi") && "Π and μ ± σ are of the mixture component that a design started from.",
    solves > 0 &&
      !has("pi") &&
      `The search solved ${count(solves)} spectra${stopped === "time" ? " so far" : ""}.`,
  ].filter(Boolean);
}

/** A fit is judged by its own residual. `mse` and `met` are of the nominal constants. */
function outcomeOf({ fit, met, mse, bands }, hasCurve) {
  if (fit) return [number(fit.noise, 2), number(fit.reduced_chi2, 3)];
  const margin =
    bands.length > 0 &&
    h("small", `least margin ${number(Math.min(...bands.map((band) => band.margin)), 2)}`);
  return [[verdict(met), margin], hasCurve && number(mse && Math.sqrt(mse), 2)];
}

function cellOf({ design, mu, sigma, fit }, { name, factor }) {
  const shown = (value, digits = 4) => number(value && value * factor, digits);
  const interval = fit?.interval[name]?.map((end) => shown(end)).join(" to ");
  const component = mu?.[name] != null && `${shown(mu[name])} ± ${shown(sigma[name], 2)}`;
  return [shown(design[name]), h("small", interval ?? component)];
}
