// The table of candidates: what to build, the component it came from, and how close it comes.
import { badge, byId, element, fill, hint, row, swatch, table } from "../shared/dom.js";
import { number, withUnit } from "../shared/format.js";
import { colour } from "../shared/colours.js";

export function showCandidates({ card, target, proposal }, onSelect) {
  if (!proposal?.candidates.length) {
    const advice = target.isEmpty ? "Draw a curve or add a band to get designs." : "";
    return fill(byId("candidates"), hint(proposal ? "No design was found." : advice));
  }
  const columns = [...card.problem.parameters, ...card.problem.links];
  const has = (field) => proposal.candidates.some((candidate) => candidate[field] != null);
  const rows = proposal.candidates.map((candidate, index) => {
    const choice = element("input", { type: "radio", name: "candidate", checked: index === 0 });
    choice.style.accentColor = colour(index);
    const made = row([
      element("label", {}, choice, swatch(colour(index)), `${index + 1}`),
      has("pi") && number(candidate.pi, 2),
      ...columns.map(({ name }) => [number(candidate.design[name], 4), spreadOf(candidate, name)]),
      ...outcomeOf(candidate, has("mse")),
    ]);
    // The arrow keys click a radio button too.
    made.onclick = () => {
      choice.checked = true;
      onSelect(index);
    };
    return made;
  });
  const names = columns.map(({ name, unit }) => withUnit(name, unit));
  const outcomes = has("fit") ? ["Noise", "Reduced χ²"] : [has("mse") && "RMS error", "Target"];
  const note = has("fit")
    ? "Under each value is the fit's 90 % interval."
    : has("pi") && "Π and μ ± σ are of the mixture component that a design started from.";
  const headings = ["#", has("pi") && "Π", ...names, ...outcomes];
  fill(byId("candidates"), table(headings, rows), note && hint(note));
}

/** A fit is judged by its own residual. `mse` and `met` are of the nominal constants. */
function outcomeOf({ fit, met, mse, checked_by: engine }, hasCurve) {
  if (fit) return [number(fit.noise, 2), number(fit.reduced_chi2, 3)];
  const verdict = met ? "met" : "missed";
  const checked = element("small", {}, `by the ${engine}`);
  return [hasCurve && number(mse && Math.sqrt(mse), 2), [badge(verdict, verdict), checked]];
}

function spreadOf({ mu, sigma, fit }, name) {
  const small = (text) => element("small", {}, text);
  if (fit?.interval[name]) return small(fit.interval[name].map((x) => number(x, 4)).join(" to "));
  return mu?.[name] != null && small(`${number(mu[name], 4)} ± ${number(sigma[name], 2)}`);
}
