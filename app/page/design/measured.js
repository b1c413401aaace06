// A measured file as a target's curve. The service reads it, and asks about what it leaves open.
import { post } from "../core/api.js";
import { h } from "../core/dom.js";
import { asValue, formOf } from "../core/files.js";
import { Query } from "../core/query.js";
import { answerFields } from "../shared/answers.js";
import { button, checkbox, menu } from "../shared/fields.js";
import { convert } from "../shared/units.js";
import { curveOf } from "./target.js";

const readings = new Query(async ({ files, answers, quantity }, context) => {
  const preview = (more) =>
    post("/v1/files/preview", formOf({ files, ...answers, ...more }), context);
  if (quantity !== "other") {
    // Asked for the problem's quantity, the service would take unnamed values to be it.
    const unnamed = (await preview()).prompts.find(({ field }) => field === "quantity");
    if (unnamed) return { curves: [], prompts: [{ ...unnamed, field: "holds" }] };
  }
  return preview({ quantity });
});
const converted = new WeakMap();

/** Derives what the cursor at {files, answers, curve, response, isFitted} gives, if it is set. */
export function measuredOf(file, responses, unit) {
  const { files, answers, curve: index = 0, response: wanted, isFitted } = file.value ?? {};
  const { name, quantity } = responses.find((each) => each.name === wanted) ?? responses[0];
  const result = readings.of(files && { files, answers, quantity });
  const read = result.current?.prompts.length === 0 && result.current.curves[index];
  if (read && converted.get(read)?.unit !== unit) {
    const axis = read.axis.map((x) => convert(x, read.axis_unit, unit));
    converted.set(read, { unit, curve: curveOf(axis, read.values) });
  }
  return {
    file,
    result,
    response: read ? name : null,
    curves: read ? { [name]: converted.get(read).curve } : {},
    isFitted: Boolean(read && isFitted),
    close: file.remove,
    take: async (chosen) =>
      file.set({ files: await Promise.all(chosen.map(asValue)), answers: {} }),
  };
}

export function measuredFields({ file, result, close }, responses) {
  if (!file.value) return null;
  const { files } = file.value;
  const curves = (result.current?.curves ?? []).map(({ name }, index) => [
    index,
    `${index + 1}. ${name}`,
  ]);
  const names = responses.map(({ name }) => name);
  return h(
    "div.inset",
    { id: "measured" },
    h(
      "div.row",
      h("strong", { "data-field": "file" }, files.map(({ name }) => name).join(", ")),
      curves.length > 1 && menu("Curve", file.at("curve").or(0), curves),
      names.length > 1 && menu("Response", file.at("response").or(names[0]), names),
      checkbox("Fit as a measurement", file.at("isFitted"), { field: "measurement" }),
      button("Remove", close, { class: "link danger" }),
    ),
    answerFields(file.at("answers"), result.current?.prompts ?? [], {
      file: files,
      without: ["quantity", "parameters"],
    }),
  );
}
