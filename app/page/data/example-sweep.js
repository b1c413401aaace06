// A made-up sweep that the view opens on: a resonance that moves with w and grows with h.

const RUNS = 120;
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2; // Its multiples spread the runs evenly.

export function exampleSweep() {
  const wavelengths = Array.from({ length: 41 }, (_, index) => 500 + 10 * index);
  const rows = Array.from({ length: RUNS }, (_, run) => {
    const w = 80 + 140 * ((run * GOLDEN_RATIO) % 1);
    const h = 30 + (65 * ((run * 37) % RUNS)) / RUNS;
    const peak = wavelengths.map((nm) => h / 100 / (1 + ((nm - 400 - 2 * w) / 50) ** 2));
    return [w, h, ...peak].map((value) => value.toFixed(4));
  });
  const heading = ["w (nm)", "h (nm)", ...wavelengths.map((nm) => `${nm} nm`)];
  return { name: "made-up example.csv", base64: btoa([heading, ...rows].join("\n")) };
}
