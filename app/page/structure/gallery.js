// Structures to start from. Each is a problem as the API takes it, with a design and a target.

const GLASS = { n: 1.52 };
const SILICA = "main/SiO2/Malitson";
const TANTALA = "main/Ta2O5/Gao";
const TITANIA = "main/TiO2/Siefke";
const FLUORIDE = "main/MgF2/Dodge-o";
const GOLD = "main/Au/Olmon-ev";
const WATER = { n: 1.333 };

const film = (material, thickness_nm) => ({ shape: "film", material, thickness_nm });
const ridge = (material, thickness_nm, width_nm) => ({
  shape: "ridge",
  material,
  thickness_nm,
  width_nm,
});
const disc = (material, thickness_nm, width_nm) => ({
  shape: "disc",
  material,
  thickness_nm,
  width_nm,
});
const mirror = [film(TANTALA, "high"), film(SILICA, "low")];

/** A parameter is [low, its first value, high]. */
export const GALLERY = {
  "Anti-reflection coating": {
    about: "Four layers that keep the reflection of glass below 0.5 % across the visible.",
    simulator: {
      layers: [
        film(FLUORIDE, "t1"),
        film(TANTALA, "t2"),
        film(FLUORIDE, "t3"),
        film(TANTALA, "t4"),
      ],
      substrate: GLASS,
    },
    parameters: { t1: [60, 100, 130], t2: [60, 105, 160], t3: [10, 30, 70], t4: [5, 15, 40] },
    axis: { start: 400, stop: 750, points: 141 },
    responses: [{ quantity: "reflectance" }],
    bands: [{ start: 430, end: 680, max: 0.005, response: "R" }],
    scale: "fit",
  },
  "Band-pass filter": {
    about: "A cavity between two Bragg mirrors, which passes the 633 nm line of a He-Ne laser.",
    simulator: {
      layers: [
        { repeat: 4, layers: mirror },
        film(TANTALA, "cavity"),
        { repeat: 4, layers: mirror.toReversed() },
      ],
      substrate: GLASS,
    },
    parameters: { high: [60, 72, 90], low: [90, 106, 130], cavity: [110, 142, 190] },
    axis: { start: 520, stop: 760, points: 481 },
    responses: [{ quantity: "transmittance" }],
    bands: [
      { start: 632, end: 634, min: 0.85, response: "T" },
      { start: 580, end: 605, max: 0.1, response: "T" },
      { start: 665, end: 700, max: 0.1, response: "T" },
    ],
  },
  "Wire-grid polariser": {
    about: "Aluminium wires that pass light polarised across them, and reflect the other.",
    simulator: { period_nm: 140, layers: [ridge("main/Al/Rakic", "h", "w")], substrate: SILICA },
    parameters: { w: [30, 45, 90], h: [60, 110, 220] },
    axis: { start: 420, stop: 750, points: 67 },
    responses: [
      { quantity: "transmittance", polarization: "TM" },
      { quantity: "transmittance", polarization: "TE" },
    ],
    bands: [
      { start: 450, end: 700, min: 0.8, response: "T TM" },
      { start: 450, end: 700, max: 0.002, response: "T TE" },
    ],
    scale: "log",
  },
  "Transmission grating": {
    about: "Fused silica at the Littrow angle, to compress the pulses of a 1030 nm laser.",
    simulator: {
      period_nm: 800,
      layers: [ridge(SILICA, "depth", "w")],
      substrate: SILICA,
      polarization: "TE",
      angle_deg: 40,
    },
    parameters: { w: [200, 420, 560], depth: [800, 1100, 1900] },
    axis: { start: 950, stop: 1110, points: 81 },
    responses: [{ quantity: "transmittance", order: -1 }],
    bands: [{ start: 1010, end: 1050, min: 0.95, response: "T(-1)" }],
  },
  "Plasmon sensor": {
    about: "Gold on a prism, in water. The angle of its dip follows the index of the water.",
    simulator: {
      superstrate: GLASS,
      layers: [film(GOLD, "t")],
      substrate: WATER,
      polarization: "TM",
      wavelength_nm: "wavelength",
    },
    parameters: { t: [25, 40, 70], wavelength: [620, 660, 850] },
    axis: { start: 58, stop: 80, points: 221 },
    axisUnit: "deg",
    responses: [{ quantity: "reflectance" }],
    bands: [{ start: 66.9, end: 67.1, max: 0.05, response: "R" }],
  },
  "Guided-mode sensor": {
    about: "A shallow grating on a waveguide, in water. It reflects one narrow line.",
    simulator: {
      period_nm: "p",
      superstrate: WATER,
      layers: [ridge({ n: 2 }, "etch", "0.5 * p"), film({ n: 2 }, 120)],
      substrate: SILICA,
      polarization: "TE",
    },
    parameters: { p: [480, 510, 560], etch: [8, 30, 50] },
    axis: { start: 820, stop: 880, points: 301 },
    responses: [{ quantity: "reflectance" }],
    resonances: [{ centre: 850, least: 1, most: 2 }],
  },
  "Disc absorber": {
    about: "Gold discs over a gold mirror, which absorb at the 4.26 µm line of CO₂.",
    simulator: {
      period_nm: 2000,
      layers: [disc(GOLD, 50, "d"), film({ n: 1.6 }, "t")],
      substrate: GOLD,
    },
    parameters: { d: [900, 1200, 1500], t: [30, 80, 150] },
    axis: { start: 3500, stop: 5000, points: 61 },
    responses: [{ quantity: "absorbance" }],
    bands: [{ start: 4230, end: 4290, min: 0.9, response: "A" }],
  },
  "Pillars for a lens": {
    about: "Titania pillars, whose diameter sets the phase of green light.",
    simulator: {
      period_nm: 250,
      layers: [disc(TITANIA, 600, "d")],
      substrate: SILICA,
      polarization: "TM",
      lit_from: "below",
    },
    parameters: { d: [60, 120, 210] },
    axis: { start: 500, stop: 560, points: 13 },
    responses: [{ quantity: "transmittance" }, { quantity: "transmission_phase" }],
    bands: [
      { start: 530, end: 534, min: 0.9, response: "T" },
      { start: 530, end: 534, min: 80, max: 100, response: "φt" },
    ],
  },
  Nothing: {
    about: "Bare glass. Add layers to it.",
    simulator: { layers: [], substrate: GLASS },
    axis: { start: 400, stop: 800, points: 101 },
    responses: [{ quantity: "reflectance" }],
  },
};
