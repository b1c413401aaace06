// The editor of the light and the axis.
import { h } from "../core/dom.js";
import { emptyTarget } from "../design/target.js";
import { menu, numberField } from "../shared/fields.js";
import { rounded, withUnit } from "../shared/format.js";
import { convert } from "../shared/units.js";

export const POLARIZATIONS = ["TM", "TE", "unpolarized", "left", "right"];
const AXES = { nm: "nm", um: "µm", THz: "THz", GHz: "GHz", eV: "eV", deg: "angle" };

export function lightFields({ study, structure, simulator, size }) {
  const { axisUnit } = structure.value;
  const light = (label, name, stem, placeholder) =>
    size(label, simulator.at(name), { field: `simulator.${name}`, stem, placeholder });
  const end = (label, name) =>
    numberField(label, structure.at("axis").at(name), { field: `axis.${name}`, name });
  const unit = study.inputs.as(
    () => axisUnit,
    (chosen) => onAxis(study.inputs.value, chosen),
  );
  return [
    h(
      "div.fields.three",
      { "data-field": "axis" },
      menu("Axis", unit, Object.entries(AXES), { name: "axis_unit" }),
      end(withUnit("From", axisUnit), "start"),
      end("to", "stop"),
      end("Points", "points"),
      axisUnit === "deg"
        ? light("Wavelength", "wavelength_nm", "wavelength")
        : light("Angle (°)", "angle_deg", "angle", 0),
      light("Azimuth (°)", "phi_deg", "phi", 0),
      menu("Polarization", simulator.at("polarization"), [[undefined, "any"], ...POLARIZATIONS], {
        field: "polarization",
        name: "polarization",
      }),
      menu("Lit from", simulator.at("lit_from").or("above"), ["above", "below"], {
        field: "simulator.lit_from",
      }),
      numberField("Accuracy", study.inputs.at("accuracy"), {
        field: "accuracy",
        placeholder: "usual",
        min: 0,
      }),
    ),
  ];
}

/** The inputs on another axis. Between angles and wavelengths, no target can follow. */
function onAxis(inputs, unit) {
  const { axis, axisUnit: before, simulator } = inputs.structure;
  const changed = (fields, rest) => ({
    ...inputs,
    ...rest,
    probe: null,
    structure: { ...inputs.structure, axisUnit: unit, ...fields },
  });
  const spanning = (ends, from) => {
    const [start, stop] = ends
      .filter((x) => x > 0)
      .map((x) => rounded(convert(x, from, unit), 6))
      .sort((a, b) => a - b);
    return { ...axis, start, stop };
  };
  if (unit !== "deg" && before !== "deg")
    return changed({ axis: spanning([axis.start, axis.stop], before) });
  const { wavelength_nm, angle_deg, ...rest } = simulator;
  const afresh = { target: emptyTarget(unit), file: null };
  if (unit !== "deg") {
    const middleNm = typeof wavelength_nm === "number" ? wavelength_nm : 600;
    return changed(
      { axis: spanning([0.75 * middleNm, 1.25 * middleNm], "nm"), simulator: rest },
      afresh,
    );
  }
  const light = {
    wavelength_nm: rounded(convert((axis.start + axis.stop) / 2, before, "nm")),
    polarization: rest.polarization ?? "TM",
  };
  return changed(
    { axis: { ...axis, start: 0, stop: 85 }, simulator: { ...rest, ...light } },
    afresh,
  );
}
