import json
import re

import numpy as np
from playwright.sync_api import expect

KEY = "the key"
PATIENCE_MS = 60_000
GDS_HEADER = b"\x00\x06\x00\x02"


class Tab:
    """A page, with all that it has requested and complained of."""

    def __init__(self, page):
        self.page, self.errors, self.urls, self._statuses = page, [], [], []
        page.on("console", self._note)
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("request", lambda request: self.urls.append(request.url))
        page.on("dialog", lambda dialog: dialog.accept())

    def _note(self, message):
        is_provoked = any(f"a status of {status}" in message.text for status in self._statuses)
        if message.type == "error" and not is_provoked:
            self.errors.append(message.text)

    def allow_refusals(self, status):
        """Chromium itself logs every 4xx, even one that the page handles."""
        self._statuses.append(status)

    def open(self, view):
        self.page.add_init_script(f"sessionStorage.setItem('lightloom-api-key', '{KEY}')")
        self.page.goto(f"/#/{view}")
        return self.page

    def exchange(self, path, act):
        """Return the body of the next POST to a path, and its answer once the page has shown it."""
        with self.page.expect_response(
            lambda response: response.url.endswith(path) and response.request.method == "POST"
        ) as waiting:
            act()
        response = waiting.value
        is_json = response.request.headers["content-type"] == "application/json"
        body, answer = response.request.post_data_json if is_json else None, response.json()
        self.settle()
        return body, answer

    def settle(self):
        expect(self.page.locator("[aria-busy=true]")).to_have_count(0)

    def curves(self, plot):
        """The values of each curve in a Plotly plot, by name."""
        return self.page.locator(f"{plot}.js-plotly-plot").first.evaluate(
            "plot => Object.fromEntries(plot.data.map((it) => [it.name, [...(it.y ?? it.r)]]))"
        )

    def curve(self, name, chart=0):
        """Read a curve off a chart of the Design view, by the ticks of its axis."""
        area = self.page.locator(".chart").nth(chart)
        path = area.locator(f"[data-name='{name}']").get_attribute("d")
        ticks = area.locator(".y.tick").evaluate_all(
            "ticks => ticks.map((it) => [it.transform.baseVal[0].matrix.f, it.textContent])"
        )
        pixels, values = np.array([(y, text.replace("−", "-")) for y, text in ticks], float).T
        scale = np.polyfit(pixels, values, 1)
        return np.polyval(scale, [float(y) for y in re.findall(r",([-.\d]+)", path)]).tolist()

    def drag(self, area, start, end):
        """Drag between two places, given as shares of an area's width and height."""
        self.page.locator(area).scroll_into_view_if_needed()
        box, mouse = self.page.locator(area).bounding_box(), self.page.mouse
        start, end = (
            (box["x"] + across * box["width"], box["y"] + (1 - up) * box["height"])
            for across, up in (start, end)
        )
        mouse.move(*start)
        mouse.down()
        mouse.move(*end, steps=2)
        mouse.up()

    def enter(self, field, text):
        self.page.fill(field, text)
        self.page.press(field, "Tab")

    def choose_file(self, field, name, text):
        file = {"name": name, "mimeType": "text/plain", "buffer": text.encode()}
        self.page.set_input_files(field, file)

    def download(self, button):
        with self.page.expect_download() as waiting:
            self.page.click(button)
        return waiting.value.path().read_bytes()

    def start_job(self, kind, **settings):
        self.page.select_option("#new-job [name=kind]", kind)
        self.page.fill("#new-job textarea", json.dumps(settings))
        with self.page.expect_response(lambda response: response.status == 202) as waiting:
            self.page.click("#new-job .primary")
        job_id = waiting.value.json()["id"]
        expect(self.page.locator("#job-title")).to_contain_text(job_id)
        return job_id

    def check_narrow_window(self):
        self.page.set_viewport_size({"width": 380, "height": 800})
        self.page.wait_for_function(
            """() => document.documentElement.scrollWidth <= innerWidth &&
              [...document.querySelectorAll(".main-svg, .chart .frame")].every((plot) =>
                plot.getBoundingClientRect().right <= innerWidth)"""
        )
