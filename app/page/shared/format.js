// Numbers, units and names as people read them.

const AXIS_NAMES = { Hz: "Frequency", GHz: "Frequency", THz: "Frequency", eV: "Energy", deg: "θ" };
const SYMBOLS = { um: "µm", deg: "°" };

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
export const datasetOption = ({ id, name }) => [id, name ? `${name} (${id})` : id];
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export const axisTitle = (unit) =>
  unit ? withUnit(AXIS_NAMES[unit] ?? "Wavelength", unit) : "Axis (unit not known)";

export const quantityTitle = (quantity) =>
  quantity === "other" ? "Response (the file's unit)" : capitalised(quantity);

export function duration(seconds) {
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${number(seconds / 3600, 2)} h`;
}

export function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value == null) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  return [low, high];
}
