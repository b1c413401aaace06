"""Each action of the web page in headless Chromium, beside the HTTP requests that it waits for."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.client import SIZES, Inputs, prepare
from benchmarks.report import Row
from benchmarks.servers import program
from benchmarks.service import fresh_service
from lightloom.client import Client

TURNS, MOVES, SECONDS_PER_ACTION = 3, 40, 3
WINDOW = {"width": 1440, "height": 900}
# `timed` runs from the user's event, or the page's start, to the end of the frame after its work.
STOPWATCH = """
let [startedMs, changedMs] = [0, 0];
performance.setResourceTimingBufferSize(10000);
for (const name of ["click", "input"]) {
  addEventListener(name, () => (startedMs ??= performance.now()), { capture: true });
}
const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
new MutationObserver((changes) => {
  // Fetching Plotly ahead changes the head, and shows nothing.
  if (changes.every(({ target }) => target === document.head)) return;
  frame().then(() => (changedMs = performance.now()));
}).observe(document, { subtree: true, childList: true, attributes: true });
window.timed = async () => {
  do {
    await new Promise((done) => setTimeout(done, 30));
  } while (!changedMs || document.querySelector("[aria-busy=true]"));
  await frame();
  let [waitedMs, until] = [0, startedMs];
  for (const { initiatorType, startTime, responseEnd } of performance.getEntries()) {
    if (initiatorType !== "fetch" || responseEnd < until) continue;
    waitedMs += responseEnd - Math.max(startTime, until);
    until = responseEnd;
  }
  const times = [changedMs - startedMs, waitedMs];
  startedMs = null;
  return times;
};
"""
Times = list[list[float]]  # For each turn: all of it, and the part spent on requests.


@contextmanager
def chromium() -> Iterator[Browser]:
    """The system's Chromium, so that Playwright downloads no browser."""
    # Each new window would load the address bar's own pages, which takes a core for a second.
    flags = ["--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup"]
    path = program("chromium")
    with sync_playwright() as tool, tool.chromium.launch(executable_path=path, args=flags) as found:
        yield found


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, fresh_service() as api, chromium() as browser:
        url = str(api.base_url)
        with Client(url, progress=False, on_warning=lambda _: None) as client:
            usual, large = (
                _actions(browser, url, prepare(client, Path(folder), *size), is_usual)
                for size, is_usual in zip(SIZES, (True, False), strict=True)
            )
    for name in usual:
        yield Row(name, f"{_cell(usual[name])} | {_cell(large[name])}")


def _actions(browser: Browser, url: str, inputs: Inputs, is_usual: bool) -> dict[str, Times]:
    """At the usual size, the Design view has the shipped model and its solver."""
    found: dict[str, Times] = {}

    def visit(name: str, view: str) -> Page:
        for _ in range(TURNS):
            for context in browser.contexts:  # Each visit starts with an empty cache.
                context.close()
            page = browser.new_page(viewport=WINDOW)
            page.add_init_script(STOPWATCH)
            page.goto(f"{url}/#/{view}")
            found.setdefault(f"Open {name}, with an empty cache", []).append(timed(page))
        return page

    def timed(page: Page) -> list[float]:
        return list(page.evaluate("timed()"))

    def act(name: str, action: Callable[[int], object], turns: int = TURNS) -> None:
        started = time.monotonic()
        for turn in range(turns):
            action(turn)
            found.setdefault(name, []).append(timed(page))
            if turns < MOVES and time.monotonic() - started > SECONDS_PER_ACTION:
                break

    def choose(field: str, name: str) -> Callable[[int], None]:
        return lambda _: page.set_input_files(field, inputs.folder / name)

    page = visit("Design", "design" if is_usual else f"design/{inputs.model}")
    slider = "#sliders [aria-label='w (nm)']"
    act("Move a slider", lambda _: page.press(slider, "ArrowRight"), MOVES)
    act("Estimate yield", lambda _: page.click("#estimate-yield"))
    act("Choose an example", lambda turn: page.select_option("#example", index=(turn + 1) % 2))
    page.select_option("#design-model", inputs.model)
    timed(page)
    act("Design for a file", choose("#measured-file", "target.csv"))
    page.hover("nav >> text=Far field")
    page.wait_for_function("() => 'Plotly' in window")
    act("Go on to Far field, once Plotly has started", lambda _: page.click("text=Far field"), 1)

    page = visit("Far field", "far-field")
    act("Upload a layout", choose("#layout-file", "radii.csv"), 1)
    act("Paint", lambda turn: page.click("#layout-canvas", position={"x": 40 * turn + 9, "y": 9}))
    act("Switch the scale", lambda turn: page.click(f"#scale input >> nth={turn % 2}"))

    page = visit("Data and models", "data")
    act("Preview a sweep", choose("#sweep-file", "sweep.csv"))
    act("Save it", lambda _: page.click("#save-dataset button"), 1)
    act("Show a job", lambda turn: page.click(f"#job-list input >> nth={-1 - turn}"))
    return found


def _cell(times: Times) -> str:
    whole_ms, waited_ms = zip(*times, strict=True)
    cell = f"{statistics.median(whole_ms):,.0f} ({statistics.median(waited_ms):,.0f})"
    if len(times) < MOVES:
        return cell
    return f"{cell}; 90 % within {statistics.quantiles(whole_ms, n=10)[-1]:.0f}"
