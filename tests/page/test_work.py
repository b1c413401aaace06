"""What every view has: history, files, the key, outages, code, and a phone's screen."""

import json
import os
import subprocess

import pytest
from playwright.sync_api import expect

from tests.page.helpers import KEY
from tests.page.test_far_field import SMALL

START = "#light [name=start]"


def test_work_is_undone_kept_saved_and_opened(tab):
    page = tab.open("structure")
    page.press(START, "Control+a")
    page.keyboard.type("425")
    page.keyboard.press("Control+z")  # The whole number is one step.
    expect(page.locator(START)).to_have_value("400")
    expect(page.locator("text=Undo")).to_be_disabled()
    page.keyboard.press("Control+Shift+z")
    expect(page.locator(START)).to_have_value("425")

    page.reload()
    expect(page.locator(START)).to_have_value("425")
    saved = tab.download(".tools >> text=Save")
    page.click("nav >> text=Data")
    expect(page.locator("#upload")).to_be_visible()
    page.go_back()
    expect(page.locator(START)).to_have_value("425")
    page.click(".tools >> text=New")
    expect(page.locator(START)).to_have_value("400")

    page.click("nav >> text=Data")
    tab.choose_file("#open", other_json="[]")
    expect(page.locator("#faults")).to_contain_text("other.json is not a file of this page")
    tab.choose_file("#open", work_json=saved)
    expect(page.locator(START)).to_have_value("425")
    assert tab.download(".tools >> text=Save") == saved


def test_it_asks_for_the_key_waits_for_a_busy_service_and_outlasts_an_outage(tab, gate):
    page = tab.page
    page.goto(tab.url)
    page.fill("#key-dialog input", "wrong")
    page.keyboard.press("Enter")
    expect(page.locator("#key-refused")).to_be_visible()
    page.fill("#key-dialog input", KEY)
    page.keyboard.press("Enter")
    tab.settle()

    gate.refusals = [(429, 0), (429, 3600)]
    page.press(START, "ArrowUp")
    expect(page.locator("main .error")).to_contain_text("It is full")
    tab.cut_off("/v1/spectra")
    page.click("text=Try again")
    expect(page.locator("main .error")).to_contain_text("does not answer")
    expect(page.locator("path[data-name='Your design']")).to_have_css("opacity", "0.25")
    tab.cut_off(None)
    page.click("text=Try again")
    assert tab.last("/v1/spectra")[1]["axis"][0] == 401
    expect(page.locator("main .error, .stale")).to_have_count(0)


def test_the_code_that_it_shows_gives_the_same_answer(tab, monkeypatch):
    monkeypatch.setenv("LIGHTLOOM_API_KEY", KEY)
    tab.open("structure")
    shown = tab.last("/v1/spectra")[1]["spectrum"]["R"]
    names = {}
    exec(tab.snippets("Python")[0], names)
    assert names["answer"].spectrum["R"].tolist() == pytest.approx(shown)
    command = ["sh", "-c", tab.snippets("curl")[0]]
    printed = subprocess.run(command, capture_output=True, check=True, env=os.environ).stdout
    assert json.loads(printed)["spectrum"]["R"] == pytest.approx(shown)


def test_a_finger_scrolls_until_it_is_told_to_edit(phone):
    page = phone.open("far-field", layout=SMALL)
    session = page.context.new_cdp_session(page)

    def swipe(area):
        x, y = phone.place(area, 0.5, 0.2)
        before = page.evaluate("scrollY")
        for kind, up in (("Start", 0), ("Move", 40), ("Move", 80), ("Move", 80), ("End", None)):
            points = [] if up is None else [{"x": x, "y": y - up}]
            session.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
            )
        return before

    for view, area in (("Far field", "#layout-canvas"), ("Structure", "#spectrum .frame")):
        page.click(f"nav >> text={view}")
        page.wait_for_function("before => scrollY > before", arg=swipe(area))
        expect(page.locator("text=Undo")).to_be_disabled()
        assert page.evaluate("document.documentElement.scrollWidth") <= 380
    page.click("nav >> text=Far field")
    page.check("text=A finger paints")
    swipe("#layout-canvas")
    expect(page.locator("text=Undo")).to_be_enabled()


def test_every_address_is_relative_so_a_proxy_may_serve_it_under_a_path(tab, browser):
    if browser.browser_type.name != "chromium":
        pytest.skip("Playwright forwards requests only for Chromium.")

    def forward(route):
        assert "/lab/" in route.request.url
        route.fulfill(response=route.fetch(url=route.request.url.replace("/lab/", "/")))

    tab.page.route("**/*", forward)
    tab.url += "/lab"
    page = tab.open("structure")
    expect(page.locator("#convergence")).to_have_text("Solved exactly")
    assert f'Client("{tab.url}")' in tab.snippets("Python")[0]
