// The job that designs a layout for one bright direction.
import { h } from "../core/dom.js";
import { Orders } from "../core/jobs.js";
import { isEqual, pick } from "../core/values.js";
import { card } from "../shared/cards.js";
import { button, numberField } from "../shared/fields.js";
import { number } from "../shared/format.js";
import { following, hint, tile, tiles } from "../shared/parts.js";

const SHOW_DESIGN = { source: "design", cutPhiDeg: null };
const SETUP_FIELDS = [
  "angle_deg",
  "polarization",
  "wavelength_um",
  "pitch_um",
  "substrate",
  "multipole_order",
];

export const designs = new Orders();

export function beamRequest({ model, setup, beam: { theta_deg, phi_deg, side, steps } }) {
  const elements = side === undefined ? undefined : [side, side];
  return {
    kind: "array-design",
    model,
    ...setup,
    brighten: [{ theta_deg, phi_deg }],
    elements,
    steps,
  };
}

/** The inputs that show the layout of a job from elsewhere, under its own light. */
export function inputsOfOrder(order) {
  const { model, problem } = order.body;
  const named = [model, problem, "spheres-si"].find((each) => typeof each === "string");
  return { ...SHOW_DESIGN, model: named, setup: pick(order.body, SETUP_FIELDS), order };
}

export function beamCard(inputs, { design, layout }) {
  function start() {
    inputs.merge({ ...SHOW_DESIGN, layout });
    design.place();
  }
  const field = (label, name, path) =>
    numberField(label, inputs.at("beam").at(name), { name, field: path });
  return card(
    { id: "beam", title: "Design for a beam", results: [design] },
    h(
      "div.fields.four",
      field("θ (°)", "theta_deg", "brighten[0].theta_deg"),
      field("φ (°)", "phi_deg", "brighten[0].phi_deg"),
      field("Side", "side", "elements"),
      field("Steps", "steps", "steps"),
    ),
    h(
      "div.row",
      button("Design a layout", start, { class: "primary", disabled: !design.canPlace }),
    ),
    following(design.job),
    design.job?.result && outcome(inputs, design.job.result),
  );
}

/** Its figures hold only for the layout and the light that the job had. */
function outcome(inputs, { gain, directions }) {
  if (inputs.value.source !== "design") {
    const show = () => inputs.merge(SHOW_DESIGN);
    return h(
      "div.row",
      hint("You have changed the layout."),
      button("Show the designed one", show),
    );
  }
  const lightOf = ({ model, setup }) => ({ model, setup });
  if (!isEqual(lightOf(inputs.value), lightOf(inputsOfOrder(inputs.value.order)))) {
    return hint(
      "This layout was designed for another model, light or pitch. Design it again for these.",
    );
  }
  return tiles(
    tile(`${number(gain)} ×`, "the best uniform array's intensity"),
    directions
      .slice(0, 3)
      .map(({ amplitude_um, theta_deg, phi_deg }) =>
        tile(`${number(amplitude_um)} µm`, `|F| at θ = ${theta_deg}°, φ = ${phi_deg}°`),
      ),
  );
}
