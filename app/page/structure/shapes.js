// The editor of one shape: its kind, its material and its sizes.
import { h } from "../core/dom.js";
import { pick } from "../core/values.js";
import { menu } from "../shared/fields.js";
import { materialField } from "./materials.js";
import { pairOf } from "./sizes.js";

export const USUAL_PERIOD_NM = 400;
/** Each size's label, the stem of its parameter's name, and its value by default. */
const SIZES = {
  width_nm: ["Width", "w"],
  length_nm: ["Length", "l"],
  arm_nm: ["Arm", "arm"],
  corner_radius_nm: ["Corner radius", "r"],
  rotation_deg: ["Rotation (°)", "turn", 0],
  wall_angle_deg: ["Wall (°)", "wall", 90],
};
/** The sizes that each shape needs, and those that it may have. */
const SHAPES = {
  film: [[], []],
  ridge: [["width_nm"], ["wall_angle_deg"]],
  disc: [["width_nm"], ["length_nm", "rotation_deg", "wall_angle_deg"]],
  rectangle: [["width_nm"], ["length_nm", "corner_radius_nm", "rotation_deg", "wall_angle_deg"]],
  cross: [
    ["width_nm", "arm_nm"],
    ["length_nm", "rotation_deg", "wall_angle_deg"],
  ],
  ring: [["width_nm", "arm_nm"], ["wall_angle_deg"]],
};

export const shapeOnly = (layer) =>
  pick(layer, ["shape", "material", "centre_nm", ...Object.keys(SIZES)]);

/** A shape with its material and its sizes. Only a whole layer has a thickness, or is a film. */
export function pattern(editor, part, path, { buttons, thickness, isOpen }) {
  const [needed, optional] = SHAPES[part.value.shape];
  const { control, panel } = materialField(editor, part.at("material"), {
    field: `${path}.material`,
    label: "Material",
  });
  const sizes = [...needed, ...optional.filter((name) => isOpen || part.value[name] != null)].map(
    (name) => {
      const [label, stem, placeholder] = SIZES[name];
      const cursor =
        name === "width_nm" ? part.at(name).or(editor.simulator.value.width_nm) : part.at(name);
      return {
        ...editor.size(label, cursor, { field: `${path}.${name}`, stem, placeholder }),
        key: name,
      };
    },
  );
  const isPlaced = part.value.shape !== "film" && (isOpen || part.value.centre_nm != null);
  const centre = pairOf(part.at("centre_nm"), 0)
    .slice(0, part.value.shape === "ridge" ? 1 : 2)
    .map((cursor, axis) =>
      editor.size(`Centre ${"xy"[axis]}`, cursor, {
        field: `${path}.centre_nm`,
        stem: "xy"[axis],
        placeholder: 0,
      }),
    );
  const kind = part.as(
    ({ shape }) => shape,
    (shape) => reshaped(editor, part.value, shape),
  );
  const kinds = Object.keys(SHAPES).slice(thickness ? 0 : 1);
  return [
    h("div.row", menu("", kind, kinds, { "aria-label": "Shape" }), control, buttons),
    panel,
    h("div.fields.three", thickness, sizes, isPlaced && centre),
  ];
}

/** Keeps the sizes that the new shape has too, and gives it those that it needs. */
function reshaped({ simulator }, part, shape) {
  const period = [simulator.value.period_nm].flat().find(Number.isFinite) ?? USUAL_PERIOD_NM;
  const [needed, optional] = SHAPES[shape];
  const kept = shape === "film" ? [] : [...needed, ...optional, "background", "centre_nm"];
  const width = typeof part.width_nm === "number" ? part.width_nm : period / 2;
  const usual = pick({ width_nm: simulator.value.width_nm ?? width, arm_nm: width / 4 }, needed);
  return { shape, ...usual, ...pick(part, ["material", "thickness_nm", ...kept]) };
}
