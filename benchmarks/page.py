"""The web page in headless Chromium: its first plot, and a slider's redraw."""

import statistics
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, sync_playwright

from benchmarks.report import Row
from benchmarks.servers import program
from benchmarks.service import service

VISITS, MOVES = 5, 40
WINDOW = {"width": 1440, "height": 900}
# Notes when the target's curve, and then a candidate's, has been painted.
WATCH_PLOT = """
window.paintedMs = {};
new MutationObserver(() => {
  const curves = document.querySelectorAll("#spectra path").length;
  for (const [name, least] of [["target", 1], ["candidates", 2]]) {
    if (curves < least || name in paintedMs) continue;
    paintedMs[name] = null;
    requestAnimationFrame(() => setTimeout(() => (paintedMs[name] = performance.now())));
  }
}).observe(document, { childList: true, subtree: true });
"""
# From the slider's event, through the solver's answer, to the end of the frame that shows it.
MOVE_SLIDER = """
async (value) => {
  const slider = document.querySelector("#sliders [aria-label='w (nm)']");
  const chart = document.querySelector("#spectra svg");
  const drawn = new Promise((resolve) =>
    new MutationObserver(resolve).observe(chart, { childList: true }));
  const started = performance.now();
  slider.value = value;
  slider.dispatchEvent(new Event("input"));
  await drawn;
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
  return performance.now() - started;
}
"""


@contextmanager
def chromium() -> Iterator[Browser]:
    """The system's Chromium, so that Playwright downloads no browser."""
    path = program("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as found:
        yield found


def run() -> Iterator[Row]:
    with (
        tempfile.TemporaryDirectory() as folder,
        service(Path(folder), workers=0) as api,
        chromium() as browser,
    ):
        visits = []
        for _ in range(VISITS):
            for context in browser.contexts:  # Each visit starts with an empty cache.
                context.close()
            page = browser.new_page(viewport=WINDOW)
            page.add_init_script(WATCH_PLOT)
            page.goto(f"http://127.0.0.1:{api.port}")
            page.wait_for_function("() => paintedMs.candidates")
            visits.append(page.evaluate("paintedMs"))
        moves_ms = [page.evaluate(MOVE_SLIDER, 80 + move) for move in range(MOVES + 1)][1:]

    for name, what in (("target", "The first plot"), ("candidates", "The candidates in it")):
        median_ms = statistics.median(visit[name] for visit in visits)
        yield Row(f"{what}, with an empty cache", f"{median_ms / 1000:.2f} s")
    slow_ms = statistics.quantiles(moves_ms, n=10)[-1]
    yield Row(
        "A slider's redraw, with the solver",
        f"{statistics.median(moves_ms):.0f} ms; 90 % within {slow_ms:.0f} ms",
    )
