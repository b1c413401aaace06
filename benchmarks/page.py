"""Each action of the web page in headless Chromium, beside the HTTP requests that it waits for."""

import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, Page

from benchmarks.client import SIZES, Inputs, prepare
from benchmarks.report import Row
from lightloom.client import Client
from tests.harness.service import fresh_service
from tests.page.browsers import WINDOW, launched

TURNS, MOVES, SECONDS_PER_ACTION = 3, 40, 3
CURVE, OWN_CURVE = ".chart [data-name]", "[data-name='Your design']:not(.stale)"
# `timed` runs from the user's event, or the page's start, to the end of the first frame that has
# what is `awaited`. With nothing awaited, that is the frame in which no card is busy any more.
STOPWATCH = """
let [startedMs, shown, awaited] = [0, null, sessionStorage.awaited ?? null];
const isBusy = () => !document.querySelector(".card") || document.querySelector("[aria-busy=true]");
const frame = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
performance.setResourceTimingBufferSize(10000);
for (const name of ["click", "input", "pointerdown"]) {
  addEventListener(name, () => (startedMs ??= performance.now()), { capture: true });
}
new MutationObserver(() => {
  if (startedMs === null) return;
  const isShown = awaited ? document.querySelector(awaited) : !isBusy();
  shown = isShown ? (shown ?? frame().then(() => performance.now())) : null;
}).observe(document, { subtree: true, childList: true, attributes: true });
window.expect = (selector) => void ([startedMs, shown, awaited] = [null, null, selector]);
window.timed = async () => {
  do {
    await new Promise((done) => setTimeout(done, 30));
  } while (!shown || isBusy());
  const shownMs = await shown;
  let [waitedMs, until] = [0, startedMs];
  for (const { initiatorType, startTime, responseEnd } of performance.getEntries()) {
    if (initiatorType !== "fetch" || responseEnd < until || responseEnd > shownMs) continue;
    waitedMs += responseEnd - Math.max(startTime, until);
    until = responseEnd;
  }
  return [shownMs - startedMs, waitedMs];
};
"""
Times = list[list[float]]  # For each turn: all of it, and the part spent on requests.


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, fresh_service() as api, launched() as browser:
        url = str(api.base_url)
        with Client(url, progress=False, on_warning=lambda _: None) as client:
            usual, large = (
                _actions(browser, url, prepare(client, Path(folder), *size), is_usual)
                for size, is_usual in zip(SIZES, (True, False), strict=True)
            )
    for name in usual:
        yield Row(name, f"{_cell(usual[name])} | {_cell(large[name])}")


def _actions(browser: Browser, url: str, inputs: Inputs, is_usual: bool) -> dict[str, Times]:
    """At the usual size, Structure has films and Design the shipped model; else a grating."""
    found: dict[str, Times] = {}

    def visit(name: str, view: str) -> Page:
        for _ in range(TURNS):
            for context in browser.contexts:  # Each visit starts with an empty cache.
                context.close()
            page = browser.new_page(viewport=WINDOW)
            page.add_init_script(f'sessionStorage.awaited = "{CURVE}";{STOPWATCH}')
            page.goto(f"{url}/#/{view}")
            row = f"{name}: the first plot, with an empty cache"
            found.setdefault(row, []).append(page.evaluate("timed()"))
        return page

    def timed(action: Callable[[], object], awaited: str | None = None) -> list[float]:
        page.evaluate("selector => expect(selector)", awaited)
        action()
        return list(page.evaluate("timed()"))

    def act(name: str, action: Callable[[int], object], turns: int = TURNS) -> None:
        started = time.monotonic()
        for turn in range(turns):
            found.setdefault(name, []).append(timed(partial(action, turn)))
            if time.monotonic() - started > SECONDS_PER_ACTION:
                break

    def slide(name: str) -> None:
        move = partial(page.press, ".slider [type=range] >> nth=1", "ArrowRight")
        found[name] = [timed(move, OWN_CURVE) for _ in range(MOVES)]

    def choose(field: str, name: str) -> Callable[[int], None]:
        return lambda _: page.set_input_files(field, inputs.folder / name)

    page = visit("Structure", "structure")
    if not is_usual:
        timed(lambda: page.select_option("#gallery", "Wire-grid polariser"))
    slide("Structure: a slider, to the coarse spectrum")
    act("Structure: find designs", lambda _: page.click("text=Find designs"), 1)

    page = visit("Design", "design" if is_usual else f"design?model={inputs.model}")
    slide("Design: a slider")
    act("Design: choose an example", lambda _: page.select_option("#example", index=1), 1)
    timed(lambda: page.click("text=Add a band"))
    act("Design: estimate yield", lambda _: page.click("#bands .primary"))
    timed(lambda: page.click(".tools >> text=New"))
    timed(lambda: page.select_option("#model", inputs.model))
    act("Design: for a file", choose("#measured-file", "target.csv"), 1)

    page = visit("Far field", "far-field")
    act("Far field: upload a layout", choose("#layout-file", "radii.csv"), 1)
    act(
        "Far field: paint", lambda turn: page.click("canvas", position={"x": 40 * turn + 9, "y": 9})
    )
    act("Far field: switch the scale", lambda turn: page.click(f"[name=Scale] >> nth={turn % 2}"))

    page = visit("Data", "data")
    act("Data: preview a sweep", choose("#sweep-file", "sweep.csv"), 1)
    act("Data: save it", lambda _: page.click("text=Save dataset"), 1)
    act("Data: show a job", lambda turn: page.click(f"#jobs tbody input >> nth={1 + turn}"))
    return found


def _cell(times: Times) -> str:
    whole_ms, waited_ms = zip(*times, strict=True)
    cell = f"{statistics.median(whole_ms):,.0f} ({statistics.median(waited_ms):,.0f})"
    if len(times) < MOVES:
        return cell
    return f"{cell}; 90 % within {statistics.quantiles(whole_ms, n=10)[-1]:.0f}"
