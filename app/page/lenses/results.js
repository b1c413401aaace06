// A lens: its figures, its focus, its layout, its library, and the solver's check.
import { h } from "../core/dom.js";
import { download } from "../core/files.js";
import { Query } from "../core/query.js";
import { extent } from "../core/values.js";
import { chart } from "../plots/chart.js";
import { colour } from "../plots/colours.js";
import { image } from "../plots/image.js";
import { roomy } from "../plots/scales.js";
import { card, from } from "../shared/cards.js";
import { runButton } from "../shared/fields.js";
import { count, number, percent, withUnit } from "../shared/format.js";
import { hint, row, table, tile, tiles } from "../shared/parts.js";

const SINES = ["sin θ cos φ", "sin θ sin φ"];
const files = new Query(download);

export function resultCards(result) {
  const isFinal = Boolean(result.job?.result); // Until then, it is unchecked and has no files.
  const link = (name) => (isFinal && result.current ? { path: result.current[name] } : null);
  const tools = [runButton("CSV", files, link("csv")), runButton("GDS", files, link("gds"))];
  const results = [result, files.read(link("csv")), files.read(link("gds"))];
  const advice = hint(
    "Press Make the lens. The solver builds a library of elements, ",
    "and the lens takes the best one for each place.",
  );
  return [
    card(
      { id: "focus", title: "Focus", tools, results },
      result.value ? from(result, focus) : advice,
    ),
    result.value &&
      card(
        { id: "library", title: "The middle of the layout, and its library" },
        from(result, library),
      ),
    result.value &&
      isFinal &&
      card({ id: "check", title: "The solver's check" }, from(result, check)),
  ];
}

function picture(id, title, { x, y, values }, [across, up], unit) {
  const range = extent(values.flatMap(extent));
  return image({
    id,
    title,
    values,
    range,
    x: { name: across, unit, places: x },
    y: { name: up, unit, places: y },
  });
}

function curve(id, { x, y }, xTitle, yTitle) {
  const marks = [{ name: yTitle, isUnlisted: true, x, y, colour: colour(0), width: 2 }];
  return chart({
    id,
    x: { title: xTitle, range: extent(x) },
    y: { title: yTitle, range: roomy([y]) },
    marks,
  });
}

function focus(lens) {
  const {
    checked_efficiency: checked,
    efficiency,
    strehl,
    fwhm_um,
    focus_um,
    deflect_deg,
    fwhm_deg,
  } = lens;
  const isBeam = fwhm_um === null;
  const [names, unit] = isBeam ? [SINES, ""] : [["x", "y"], "µm"];
  const title = isBeam ? "Intensity / peak" : "Intensity / incident";
  return [
    tiles(
      checked !== null && tile(percent(checked), "efficiency, checked by the solver"),
      tile(percent(efficiency), "efficiency, if neighbours were alike"),
      strehl !== null && tile(number(strehl), "Strehl ratio"),
      isBeam
        ? tile(`${number(fwhm_deg)}°`, `FWHM, at ${number(deflect_deg)}°`)
        : tile(`${number(fwhm_um)} µm`, `FWHM, at z = ${number(focus_um, 4)} µm`),
      tile(count(lens.elements), `elements, NA ${number(lens.numerical_aperture, 2)}`),
    ),
    h(
      "div.pair.two",
      picture("focal-plane", title, lens.focal_plane, names, unit),
      curve("focal-cut", lens.focal_cut, withUnit(names[0], unit), title),
      lens.axial_plane && picture("axial-plane", title, lens.axial_plane, ["z", "x"], "µm"),
      lens.axial_cut && curve("axial-cut", lens.axial_cut, "z (µm)", title),
    ),
  ];
}

function library({ layout, library: elements }) {
  const { sizes, units, shared, is_resonant, counts, coverage_deg, mean_transmittance } = elements;
  const [name] = Object.keys(sizes);
  const x = { title: withUnit(name, units[name]), range: roomy([sizes[name]]) };
  const groups = [
    ["Not used", "#b4bdd0", (index) => !counts[index] && !is_resonant[index]],
    ["Resonant", colour(1), (index) => is_resonant[index]],
    ["Used", colour(0), (index) => counts[index] > 0],
  ];
  const dots = (id, title, [values], range) => {
    const marks = groups.flatMap(([group, paint, isIn]) => {
      const inGroup = (list) => list.filter((_, index) => isIn(index));
      const y = inGroup(values);
      return y.length
        ? [{ name: group, x: inGroup(sizes[name]), y, colour: paint, width: 5, isDots: true }]
        : [];
    });
    return chart({ id, x, y: { title, range }, marks, height: 175 });
  };
  const common = Object.entries(shared).map(
    ([each, value]) => ` All have ${withUnit(each, units[each])} = ${number(value, 4)}.`,
  );
  return [
    h(
      "div.pair.two",
      picture("layout-map", x.title, layout, ["x", "y"], "µm"),
      h(
        "div",
        dots("phase", "Phase (°)", elements.phase_deg, [-190, 190]),
        dots("power", "Power", elements.transmittance, [0, 1.05]),
      ),
    ),
    hint(
      `The phases cover ${number(coverage_deg)}°, `,
      `and the elements pass ${percent(mean_transmittance)} on average.`,
      common,
    ),
  ];
}

function check({ check: { supercells, estimated_error: error, note } }) {
  const rows = supercells.map((each) =>
    row({}, [
      number(each.radius_um),
      number(each.angle_deg),
      each.elements,
      percent(each.approximate_efficiency),
      percent(each.solver_efficiency),
    ]),
  );
  const headings = [
    "Radius (µm)",
    "Bends by (°)",
    "Elements",
    "If neighbours were alike",
    "By the solver",
  ];
  return [
    rows.length > 0 && table(headings, rows),
    hint(note, error !== null && ` Its own error is about ${percent(error, 1)}.`),
  ];
}
