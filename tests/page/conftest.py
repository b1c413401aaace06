"""One service, with a worker and an API key, and one browser."""

import httpx
import pytest
from playwright.sync_api import expect

from benchmarks.page import WINDOW, chromium
from tests.client.service import threaded_service
from tests.page.helpers import KEY, PATIENCE_MS, Tab

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def gate(tmp_path_factory):
    with threaded_service(tmp_path_factory.mktemp("page"), KEY) as gate:
        yield gate


@pytest.fixture(scope="package")
def api(gate):
    with httpx.Client(base_url=gate.url, headers={"Authorization": f"Bearer {KEY}"}) as api:
        yield api


@pytest.fixture(scope="package")
def context(api):
    """Its tabs share a cache, but not the key."""
    with chromium() as browser:
        context = browser.new_context(viewport=WINDOW, base_url=str(api.base_url))
        context.set_default_timeout(PATIENCE_MS)
        yield context


@pytest.fixture
def tab(context, api):
    """A new tab, which fails its test on a console error or a request to another host."""
    tab = Tab(context.new_page())
    yield tab
    tab.page.close()
    assert tab.errors == []
    own = (f"{api.base_url}/", f"blob:{api.base_url}/", "data:")
    assert [url for url in tab.urls if not url.startswith(own)] == []
