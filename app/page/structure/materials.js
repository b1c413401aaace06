// Chooses a material: a page of the database, a constant index, or a user's own table.
import { get, post } from "../core/api.js";
import { h } from "../core/dom.js";
import { asValue, formOf } from "../core/files.js";
import { look } from "../core/looks.js";
import { Query } from "../core/query.js";
import { extent, mapValues } from "../core/values.js";
import { evaluate } from "../drawing/expressions.js";
import { materialName } from "../drawing/materials.js";
import { chart } from "../plots/chart.js";
import { colour } from "../plots/colours.js";
import { roomy } from "../plots/scales.js";
import { from, messagesOf } from "../shared/cards.js";
import { button, fileButton, textField } from "../shared/fields.js";
import { axisTitle, count, number } from "../shared/format.js";
import { hint } from "../shared/parts.js";
import { convert } from "../shared/units.js";

const MOST_LISTED = 30;
const searches = new Query(
  (fields, context) => get(`/v1/materials?${new URLSearchParams(fields)}`, context),
  { calmMs: 200 },
);
const indices = new Query((body, context) => post("/v1/materials/index", body, context));
const tables = new Query(async ({ files, take }) =>
  take(await post("/v1/materials", formOf({ files }))),
);

/** Returns the `control` that names a material, and the `panel` that it opens, if it is open. */
export function materialField(editor, cursor, { field, label }) {
  const open = look("material");
  const isOpen = open.value === field;
  function toggle() {
    open.set(isOpen ? null : field);
    look("material search").remove();
    tables.forget();
  }
  const props = {
    class: "material",
    "aria-expanded": `${isOpen}`,
    "aria-label": `${label}: ${materialName(cursor.value)}`,
    "data-field": field,
  };
  return {
    control: button(materialName(cursor.value), toggle, props),
    panel: isOpen && panel(editor, cursor, field),
  };
}

function panel({ study, size }, material, field) {
  const search = look("material search");
  const wavelengthsNm = wavelengthsOf(study);
  const wavelength_um = (wavelengthsNm[0] + wavelengthsNm[1]) / 2000 || 0.6;
  const found = searches.of(
    search.value ? { search: search.value, wavelength_um, limit: MOST_LISTED } : null,
  );
  const isConstant = typeof material.value === "object" && !material.value.wavelength_nm;
  const constant = material.as(
    (value) => (isConstant ? value : {}),
    (value) => value,
  );
  const upload = async (chosen) =>
    tables.run({ files: await Promise.all(chosen.map(asValue)), take: material.set });
  const index = indices.of(isConstant ? null : { material: material.value });
  const credit = found.value?.items.find((page) => page.material === material.value)?.credit;
  return h(
    "div.panel",
    textField("Search", search, {
      type: "search",
      name: "search",
      placeholder: "gold, TiO2, BK7…",
    }),
    from(found, (page) => pages(page, material, wavelengthsNm)),
    h(
      "div.fields.three",
      size("Or a constant n", constant.at("n"), { field: `${field}.n`, stem: "n" }),
      size("k", constant.at("k"), {
        field: `${field}.k`,
        stem: "k",
        placeholder: isConstant ? 0 : undefined,
      }),
      fileButton("Your table…", upload, { multiple: true }),
    ),
    [found, tables.read(), index].map(messagesOf),
    from(index, (values) => [
      indexChart(values, wavelengthsNm),
      hint(credit ?? (material.value.name || material.value)),
    ]),
  );
}

/** The shortest and the longest wavelength of a study. */
function wavelengthsOf({ axis, problem, design }) {
  if (axis.unit !== "deg")
    return extent(extent(axis.points).map((x) => convert(x, axis.unit, "nm")));
  return extent([evaluate(problem.simulator.wavelength_nm, design)]);
}

function pages({ items, total }, material, [shortest, longest]) {
  if (!total) return hint("No material of that name has data at these wavelengths.");
  const rows = items.map(({ material: name, title, range_um: [low, high] }) => {
    const isShort = 1000 * low > shortest || 1000 * high < longest;
    const note =
      isShort && h("small", `It has data only from ${number(low)} to ${number(high)} µm.`);
    const text = [h("strong", materialName(name)), ` ${title}`, note];
    return button(text, () => material.set(name), {
      key: name,
      "aria-pressed": `${name === material.value}`,
    });
  });
  return [
    h("div.choices", rows),
    total > items.length && hint(`The first ${items.length} of ${count(total)}.`),
  ];
}

/** It shows the study's wavelengths and a little more, where the material has data for them. */
function indexChart({ axis, n, k }, [shortest, longest]) {
  const isNear = (_, index) => axis[index] > 0.6 * shortest && axis[index] < 1.5 * longest;
  const near = mapValues({ axis, n, k }, (values) =>
    axis.filter(isNear).length > 1 ? values.filter(isNear) : values,
  );
  return chart({
    id: "index",
    x: { title: axisTitle("nm"), range: extent(near.axis) },
    y: { title: "n and k", range: roomy([near.n, near.k]) },
    marks: ["n", "k"].map((name, index) => ({
      name,
      x: near.axis,
      y: near[name],
      colour: colour(index),
      width: 2,
    })),
    height: 170,
  });
}
