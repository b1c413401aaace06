// The editor of a structure's layers, top first, between the media above and below.
import { h } from "../core/dom.js";
import { look } from "../core/looks.js";
import { pick } from "../core/values.js";
import { AIR, shapesOf } from "../drawing/geometry.js";
import { button, menu, numberField } from "../shared/fields.js";
import { materialField } from "./materials.js";
import { USUAL_PERIOD_NM, pattern, shapeOnly } from "./shapes.js";
import { pairOf } from "./sizes.js";

const NEW_LAYER = { shape: "film", material: "main/SiO2/Malitson", thickness_nm: 100 };

const shapesIn = (layers) =>
  layers.flatMap((layer) => (layer.layers ? shapesIn(layer.layers) : shapesOf(layer)));

export function layerFields(editor) {
  const { simulator } = editor;
  const medium = (label, cursor, field) => {
    const { control, panel } = materialField(editor, cursor, {
      field: `simulator.${field}`,
      label,
    });
    return h("div.medium", h("div.row", h("span.hint", label), control), panel);
  };
  return [
    medium("Above", simulator.at("superstrate").or(AIR), "superstrate"),
    stack(editor, simulator.at("layers").or([]), "simulator.layers"),
    medium("Below", simulator.at("substrate"), "substrate"),
    lattice(editor),
    editor.structure.at("constraints").map(constraint),
  ];
}

/** These come only with a stored problem. */
function constraint({ value: { weights, minimum }, remove }) {
  const terms = Object.entries(weights).map(([name, weight]) => `${weight} × ${name}`);
  const text = `Designs keep ${terms.join(" + ").replaceAll("+ -", "− ")} ≥ ${minimum}.`;
  return h("div.row.hint", text, button("Remove", remove, { class: "link danger" }));
}

function stack(editor, layers, path) {
  const add = (layer) => layers.update((list) => [layer, ...list]);
  return h(
    "div.stack",
    h(
      "div.row",
      button("+ Layer", () => add(NEW_LAYER), { class: "link" }),
      button(
        "+ Repeated pair",
        () => add({ repeat: 3, layers: [{ ...NEW_LAYER, material: { n: 2.1 } }, NEW_LAYER] }),
        { class: "link" },
      ),
    ),
    layers.map((layer, index) =>
      (layer.value.layers ? repeat : single)(
        editor,
        layer,
        `${path}[${index}]`,
        ordering(layers, index),
      ),
    ),
  );
}

function ordering(layers, index) {
  const swap = (other) => () =>
    layers.update((list) => list.with(index, list[other]).with(other, list[index]));
  return h(
    "span.ordering",
    button("↑", swap(index - 1), { "aria-label": "Move up", disabled: index === 0 }),
    button("↓", swap(index + 1), {
      "aria-label": "Move down",
      disabled: index === layers.value.length - 1,
    }),
    button("✕", layers.at(index).remove, { "aria-label": "Remove", class: "danger" }),
  );
}

const repeat = (editor, group, path, buttons) =>
  h(
    "div.layer.repeat",
    { "data-field": path },
    h(
      "div.row",
      numberField("Repeat", group.at("repeat"), {
        field: `${path}.repeat`,
        name: "repeat",
        min: 1,
        step: 1,
      }),
      "times",
      buttons,
    ),
    stack(editor, group.at("layers"), `${path}.layers`),
  );

function single(editor, layer, path, buttons) {
  const thickness = editor.size("Thickness", layer.at("thickness_nm"), {
    field: `${path}.thickness_nm`,
    stem: "t",
  });
  const isOpen = look(`more ${path}`);
  const more = button(isOpen.value ? "Less" : "More", () => isOpen.set(!isOpen.value), {
    class: "link",
  });
  const shapes = layer.at("shapes");
  const content = shapes.value
    ? [
        h("div.row", "Several shapes", more, buttons),
        h("div.fields.three", thickness),
        shapes.map((shape, index) => {
          const remove = h(
            "span.ordering",
            button("✕", shape.remove, {
              "aria-label": "Remove shape",
              disabled: shapes.value.length < 2,
            }),
          );
          return h(
            "div.layer",
            pattern(
              editor,
              shape.as(
                (own) => ({ ...shapeOnly(layer.value), ...own }),
                (own) => own,
              ),
              `${path}.shapes[${index}]`,
              { buttons: remove, isOpen: true },
            ),
          );
        }),
      ]
    : pattern(editor, layer, path, { buttons: [more, buttons], thickness, isOpen: isOpen.value });
  return h(
    "div.layer",
    { "data-field": path },
    content,
    isOpen.value && extras(editor, layer, path),
  );
}

function extras(editor, layer, path) {
  if (layer.value.shape === "film") {
    const choices = [
      [undefined, "by its thickness"],
      [true, "fields add"],
      [false, "powers add"],
    ];
    return menu("Coherence", layer.at("coherent"), choices, { field: `${path}.coherent` });
  }
  const background = layer.at("background").or(editor.simulator.value.superstrate ?? AIR);
  const { control, panel } = materialField(editor, background, {
    field: `${path}.background`,
    label: "Background",
  });
  function addShape() {
    const shapes = (layer.value.shapes ?? [{}]).map((shape) => ({
      ...shapeOnly(layer.value),
      ...shape,
    }));
    layer.set({
      ...pick(layer.value, ["thickness_nm", "background"]),
      shapes: [...shapes, shapes.at(-1)],
    });
  }
  return [
    h(
      "div.row",
      h("span.hint", "Beside the shapes"),
      control,
      button("+ Shape", addShape, { class: "link" }),
    ),
    panel,
  ];
}

function lattice({ simulator, size }) {
  const shapes = shapesIn(simulator.value.layers ?? []);
  if (!shapes.length) return null;
  const isCell = shapes.some(({ shape }) => shape !== "ridge");
  const kind = simulator.at("lattice").or("rectangular");
  const [x, y] = pairOf(simulator.at("period_nm"));
  const field = "simulator.period_nm";
  return h(
    "div.fields.three",
    size("Period", x, { field, stem: "p" }),
    (y.value != null || (isCell && kind.value === "rectangular")) &&
      size("Along y", y, { field, stem: "py", placeholder: "the same" }),
    isCell && menu("Lattice", kind, ["rectangular", "hexagonal"], { field: "simulator.lattice" }),
  );
}

/** A first pattern needs a period and a polarization, and the last one takes its period with it. */
export function completed(before, after) {
  const [had, has] = [before, after].map(({ layers = [] }) => shapesIn(layers).length > 0);
  if (has === had) return after;
  if (has)
    return {
      ...after,
      period_nm: after.period_nm ?? USUAL_PERIOD_NM,
      polarization: after.polarization ?? "TM",
    };
  return { ...after, period_nm: undefined, width_nm: undefined, lattice: undefined };
}
