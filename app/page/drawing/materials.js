// What a material is called, and its colour in a drawing.

const METALS = { Al: "#6f7b91", Ag: "#a9b0ba", Au: "#d9a520", Cu: "#c2703d", air: "white" };
const AMBIENT = "#edf4fa";
const OTHERS = ["#bfe0f5", "#7fb8a4", "#d5b8e8", "#f2c79b", "#8fa8dc", "#c9e8cf", "#e8a9b4"];

/** A page of refractiveindex.info is shelf/book/page. Its book is a formula or a maker. */
export function materialName(material) {
  if (typeof material === "string") {
    const [shelf, book, page] = material.split("/");
    return shelf === "specs" ? page : (book ?? material);
  }
  if (material.wavelength_nm) return material.name ?? "table";
  if (material.n === 1 && !material.k) return "air";
  return `n = ${material.n ?? "?"}${material.k ? `, k = ${material.k}` : ""}`;
}

/** Maps the name of each material in a geometry to its colour. */
export function coloursOf({ superstrate, substrate, layers }) {
  const inLayers = layers.flatMap((layer) => [layer, ...layer.shapes].map((each) => each.material));
  const names = [...new Set([substrate, superstrate, ...inLayers].map(materialName))];
  const fixed = { [materialName(superstrate)]: AMBIENT, ...METALS };
  const others = names.filter((name) => !Object.hasOwn(fixed, name));
  const colourOf = (name) => OTHERS[others.indexOf(name) % OTHERS.length] ?? fixed[name];
  return new Map(names.map((name) => [name, colourOf(name)]));
}
