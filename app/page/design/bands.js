// The bands as fields, for exact values and for the keyboard.
import { badge, byId, element, fill, hint, numberIn, setOptions } from "../shared/dom.js";
import { number, withUnit } from "../shared/format.js";

export function showBands({ target, card }, onChange) {
  const labels = {
    start: withUnit("From", target.axisUnit),
    end: "to",
    min: "at least",
    max: "at most",
  };
  const rows = target.bands.map((band, index) => {
    const fields = Object.entries(labels).map(([name, label]) => {
      const dataset = { field: `bands[${index}].${name}` };
      const value = band[name] ?? "";
      const input = element("input", { type: "number", step: "any", value, dataset });
      input.onchange = () => {
        band[name] = numberIn(input);
        onChange();
      };
      return element("label", {}, label, input);
    });
    const remove = element("button", { className: "link danger" }, "Remove");
    remove.onclick = () => {
      target.bands.splice(index, 1);
      showBands({ target, card }, onChange);
      byId("add-band").focus();
      onChange();
    };
    return element(
      "div",
      { className: "row band", dataset: { field: `bands[${index}]` } },
      band.response && responseMenu(band, card.problem.responses, onChange),
      fields,
      remove,
      element("span", { className: "verdict" }),
    );
  });
  fill(
    byId("bands"),
    rows.length
      ? rows
      : hint(
          "Yield is the share of devices within some bands. Add one, or drag it on the plot.",
        ),
  );
}

function responseMenu(band, responses, onChange) {
  const menu = element("select", { ariaLabel: "Response" });
  setOptions(
    menu,
    responses.map((name) => [name, name]),
    band.response,
  );
  menu.onchange = () => {
    band.response = menu.value;
    onChange();
  };
  return menu;
}

/** Says how the chosen candidate does in each band. */
export function showVerdicts(results = []) {
  byId("bands")
    .querySelectorAll(".verdict")
    .forEach((place, index) => {
      const { met, margin } = results[index] ?? {};
      const word = met ? "met" : "missed";
      fill(place, results[index] && badge(`${word} by ${number(Math.abs(margin), 2)}`, word));
    });
}
