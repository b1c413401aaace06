// The colours of curves. A candidate has the same one wherever it appears.

export const INK = "#17203a";
export const GRID = "#e9edf5";
const SERIES = ["#2457d6", "#e8710a", "#b5449f", "#0f9d76", "#d1a000", "#3aa6d9", "#8a5a44"];

export const colour = (index) => SERIES[index % SERIES.length];
