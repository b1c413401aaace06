import json
import re
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

from tests.client.service import TINY

BRIEF_TRAINING = {"network": TINY | {"components": 2}, "recipe": {"steps": 5}}
KEY = "the key"
PATIENCE_MS = 60_000
NETWORK = (Path(__file__).parent / "network.js").read_text()


class Tab:
    """A page that fails its test on a script's error, or on a request to another host."""

    def __init__(self, page, url):
        self.page, self.url, self._errors, self._urls = page, url, [], []
        page.set_default_timeout(PATIENCE_MS)
        page.add_init_script(NETWORK)
        page.on("console", self._note)
        page.on("pageerror", lambda error: self._errors.append(error.stack))
        page.on("request", lambda request: self._urls.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept("renamed"))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.page.close()
        assert self._errors == [], self._errors
        own = (f"{self.url}/", f"blob:{self.url}/")
        assert [url for url in self._urls if not url.startswith(own)] == []

    def _note(self, message):
        # Chromium itself logs every refusal, even one that the page handles.
        if message.type == "error" and "Failed to load resource" not in message.text:
            self._errors.append(message.text)

    def open(self, view, **inputs):
        """Open a view, with some inputs in place of its first ones."""
        stored = {"lightloom-api-key": KEY, f"lightloom-{view}": json.dumps(inputs)}
        is_new = 'location.protocol === "http:" && !sessionStorage.length'
        self.page.add_init_script(
            f"if ({is_new}) Object.assign(sessionStorage, {json.dumps(stored)})"
        )
        self.page.goto(f"{self.url}/#/{view}")
        self.settle()
        return self.page

    def settle(self):
        """Wait until the page shows the results of its inputs."""
        self.page.wait_for_function(
            "() => document.querySelector('.card') && !document.querySelector('[aria-busy=true]')"
        )

    def last(self, path):
        """Return the body and the answer of the last exchange at a path, once all is shown."""
        self.settle()
        found = self.page.evaluate("path => JSON.stringify(network.last(path))", path)
        return json.loads(found)

    def count(self, path):
        return self.page.evaluate("path => network.count(path)", path)

    def hold(self, path):
        """Keep the answers at a path back, as a slow service would, until `release`."""
        self.page.evaluate("path => network.hold(path)", path)

    def release(self):
        self.page.evaluate("network.release()")

    def cut_off(self, path):
        """Let requests to a path fail as if the service were away. None ends that."""
        self.page.evaluate("path => (network.cutOff = path)", path)

    def curve(self, name, within="main"):
        """Read a curve off its chart, by the ticks of the axis."""
        line = f"path[data-name='{name}']"
        area = self.page.locator(f"{within} .chart:has({line})").first
        path = area.locator(line).get_attribute("d")
        ticks = area.locator(".y.tick").evaluate_all(
            "ticks => ticks.map((it) => [it.transform.baseVal[0].matrix.f, it.textContent])"
        )
        pixels, values = np.array([(y, text.replace("−", "-")) for y, text in ticks], float).T
        scale = np.polyfit(pixels, values, 1)
        return np.polyval(scale, [float(y) for y in re.findall(r",([-.\d]+)", path)]).tolist()

    def place(self, area, across, up):
        """Return the pixel at some shares of an area's width and height."""
        box = self.page.locator(area).first.evaluate(
            "it => (it.scrollIntoView({block: 'center'}), it.getBoundingClientRect().toJSON())"
        )
        return box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"]

    def drag(self, area, start, end):
        """Drag in one step, as a quick hand does."""
        self.page.mouse.move(*self.place(area, *start))
        self.page.mouse.down()
        self.page.mouse.move(*self.place(area, *end))
        self.page.mouse.up()

    def choose_file(self, field, **contents):
        """Choose files, named as `sweep_csv=...` for sweep.csv."""
        files = [
            {
                "name": ".".join(name.rsplit("_", 1)),
                "mimeType": "application/octet-stream",
                "buffer": content.encode() if isinstance(content, str) else content,
            }
            for name, content in contents.items()
        ]
        self.page.set_input_files(field, files)

    def download(self, button):
        if self.page.context.browser.browser_type.name != "chromium":
            return self._offered_file(button)
        with self.page.expect_download() as waiting:
            self.page.click(button)
        return waiting.value.path().read_bytes()

    def _offered_file(self, button):
        """Firefox saves a download too, but does not tell Playwright."""
        self.page.evaluate("network.files = []")
        self.page.click(button)
        self.page.wait_for_function("() => network.files.length")
        return bytes(self.page.evaluate("async () => [...(await network.files[0].bytes())]"))

    def snippets(self, language):
        self.page.check(f"#snippets [value={language}]")
        expect(self.page.locator("#snippets pre").first).to_be_visible()
        return self.page.locator("#snippets pre").all_text_contents()
