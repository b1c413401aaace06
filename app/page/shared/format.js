// Numbers, units and names as people read them.

const AXIS_NAMES = {
  Hz: "Frequency",
  GHz: "Frequency",
  THz: "Frequency",
  eV: "Energy",
  deg: "Angle",
};
const SYMBOLS = { um: "µm", deg: "°" };
const WHEN = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit" };

export const RADIAN = Math.PI / 180;

export const rounded = (value, digits = 4) => Number(value.toPrecision(digits));

export function number(value, digits = 3) {
  if (value == null) return "–";
  const isExtreme = value !== 0 && (Math.abs(value) < 1e-3 || Math.abs(value) >= 1e6);
  const text = isExtreme ? rounded(value, digits).toExponential() : `${rounded(value, digits)}`;
  return text.replaceAll("-", "−");
}

export const percent = (share, digits = 3) => `${number(100 * share, digits)} %`;
export const count = (value) => value.toLocaleString("en");
export const symbol = (unit) => SYMBOLS[unit] ?? unit;
export const withUnit = (name, unit) => (unit ? `${name} (${symbol(unit)})` : name);
export const words = (name) => name.replaceAll("_", " ");
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
export const date = (text) => (text ? new Date(text).toLocaleString(undefined, WHEN) : "–");
export const nameOf = ({ id, name }) => name || id;
export const option = ({ id, name }) => [id, name && name !== id ? `${name} (${id})` : id];

export const axisTitle = (unit) =>
  unit ? withUnit(AXIS_NAMES[unit] ?? "Wavelength", unit) : "Axis (unit not known)";

export const isPhase = (quantity) => quantity.endsWith("_phase");

export function quantityTitle(quantity) {
  if (quantity === "other") return "Response (the file's unit)";
  return withUnit(capitalised(words(quantity)), isPhase(quantity) && "deg");
}

export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${number(seconds / 3600, 2)} h`;
}
