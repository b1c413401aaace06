"""The system's browsers, so that Playwright downloads none."""

from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Browser, ViewportSize, sync_playwright

from tests.harness.servers import program

WINDOW = ViewportSize(width=1440, height=900)
# Each new window would load the address bar's own pages, which takes a core for a second.
FLAGS = ["--disable-features=WebUIOmniboxPopup,WebUIOmniboxAimPopup"]


@contextmanager
def launched(name: str = "chromium") -> Iterator[Browser]:
    """Start `chromium`, or a Firefox by the name of its program."""
    path = program(name)
    with sync_playwright() as tool:
        if name == "chromium":
            browser = tool.chromium.launch(executable_path=path, args=FLAGS)
        else:
            browser = tool.firefox.launch(executable_path=path, channel="moz-firefox")
        with browser:
            yield browser
