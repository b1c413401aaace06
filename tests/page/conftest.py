"""One real service, with a worker and an API key, and one browser."""

import os
import signal

import pytest
from playwright.sync_api import expect

from benchmarks.page import WINDOW, chromium
from benchmarks.service import connect, service
from tests.page.helpers import KEY, PATIENCE_MS, Tab

expect.set_options(timeout=PATIENCE_MS)


@pytest.fixture(scope="package")
def api(tmp_path_factory):
    with service(tmp_path_factory.mktemp("page"), api_key=KEY) as process, connect(process) as api:
        api.headers["Authorization"] = f"Bearer {KEY}"
        yield api
        # An orderly stop takes seconds, and has its own tests.
        workers = process.children()
        process.kill()
        for pid in workers:
            os.kill(pid, signal.SIGKILL)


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
