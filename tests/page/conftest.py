"""One service, with a worker and an API key, and one browser."""

import os

import httpx
import pytest
from playwright.sync_api import expect

from tests.client.service import threaded_service
from tests.page.browsers import WINDOW, launched
from tests.page.helpers import KEY, PATIENCE_MS, Tab

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def gate(tmp_path_factory):
    with threaded_service(tmp_path_factory.mktemp("page"), KEY) as gate:
        yield gate


@pytest.fixture(scope="package")
def api(gate):
    headers = {"Authorization": f"Bearer {KEY}"}
    with httpx.Client(base_url=gate.url, headers=headers, timeout=PATIENCE_MS / 1000) as api:
        yield api


@pytest.fixture(scope="package")
def browser():
    with launched(os.getenv("LIGHTLOOM_TEST_BROWSER", "chromium")) as browser:
        yield browser


@pytest.fixture(scope="package")
def context(browser):
    """Its tabs share a cache, but neither the key nor their work."""
    return browser.new_context(viewport=WINDOW)


@pytest.fixture
def tab(context, gate):
    with Tab(context.new_page(), gate.url) as tab:
        yield tab


@pytest.fixture
def phone(browser, gate):
    if browser.browser_type.name != "chromium":
        pytest.skip("Only Chromium can be sent a finger's swipe.")
    size = {"width": 380, "height": 700}
    with (
        browser.new_context(viewport=size, has_touch=True, is_mobile=True) as context,
        Tab(context.new_page(), gate.url) as tab,
    ):
        yield tab
