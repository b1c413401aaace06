// A mark's values as an SVG path.

const traced = new WeakMap(); // By their values, so that only a curve that has changed is traced.

export function pathOf(mark, scales) {
  const key = `${scales.x.key} ${scales.y.key}`;
  const known = traced.get(mark.y);
  if (known?.key === key && known.x === mark.x) return known.path;
  const path = trace(mark, scales);
  traced.set(mark.y, { key, x: mark.x, path });
  return path;
}

/** A null value or a wrap lifts the pen. A lone point shows as a dot. */
function trace({ x: xs, y: ys, wrap = Infinity, isDots }, scales) {
  const steps = [];
  let column = [];
  for (let index = 0; index <= ys.length; index++) {
    const [value, before] = [ys[index], ys[index - 1]];
    const isLifted = isDots || before == null || Math.abs(value - before) > wrap / 2;
    const point = value == null ? null : [scales.x.toPixel(xs[index]), scales.y.toPixel(value)];
    if (!point || isLifted || Math.floor(point[0]) !== Math.floor(column[0]?.[0])) {
      steps.push(...extremes(column).map((each) => `L${text(each)}`));
      column = [];
    }
    if (point && isLifted) steps.push(`M${text(point)}h0`);
    else if (point) column.push(point);
  }
  return steps.join("");
}

/** Of the points in one column of pixels, these keep every peak. */
function extremes(points) {
  if (points.length < 3) return points;
  const highest = points.reduce((a, b) => (b[1] < a[1] ? b : a));
  const lowest = points.reduce((a, b) => (b[1] > a[1] ? b : a));
  return points.filter((each) => each === highest || each === lowest || each === points.at(-1));
}

const text = ([x, y]) => `${Math.round(100 * x) / 100},${Math.round(100 * y) / 100}`;
