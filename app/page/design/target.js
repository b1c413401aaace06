// What the user asks for: a curve for each response, with null where it is free, and bands.

/** A problem's only response has an empty name. */
export const responsesOf = (problem) => (problem.responses.length ? problem.responses : [""]);
export const valuesOf = (spectrum, response) => (response ? spectrum[response] : spectrum);

export class Target {
  curves = new Map();
  bands = [];

  constructor(axis, axisUnit) {
    this.axis = axis;
    this.axisUnit = axisUnit;
  }

  get isEmpty() {
    return !this.curves.size && !this.bands.length;
  }

  bandsOf(response) {
    return this.bands.filter((band) => (band.response ?? "") === response);
  }

  /** Sets the curve along a straight stroke between two points of the plot. */
  stroke(response, from, to) {
    const curve = [...(this.curves.get(response) ?? this.axis.map(() => null))];
    const [first, last] = [this.#nearest(from.x), this.#nearest(to.x)];
    for (let index = Math.min(first, last); index <= Math.max(first, last); index++) {
      const share = first === last ? 1 : (index - first) / (last - first);
      curve[index] = from.y + share * (to.y - from.y);
    }
    this.curves.set(response, curve);
  }

  #nearest(x) {
    const distances = this.axis.map((point) => Math.abs(point - x));
    return distances.indexOf(Math.min(...distances));
  }

  /** The fields of a request. Responses share one axis, so a point counts once all have it. */
  toRequest() {
    const fields = { bands: this.bands, axis_unit: this.axisUnit };
    if (!this.curves.size) return fields;
    const curves = [...this.curves];
    const isSet = (_, index) => curves.every(([, values]) => values[index] !== null);
    const spectra = Object.fromEntries(
      curves.map(([name, values]) => [name, values.filter(isSet)]),
    );
    return { ...fields, axis: this.axis.filter(isSet), spectrum: spectra[""] ?? spectra };
  }
}
