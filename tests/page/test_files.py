"""CI also points these at an installed wheel."""

import os
from pathlib import Path

import httpx
import pytest

from tests.harness.service import connect, service

FOLDER = Path(__file__).parents[2] / "app" / "page"


@pytest.fixture(scope="module")
def stranger(request, tmp_path_factory):
    """A caller without the key."""
    if "LIGHTLOOM_TEST_COMMAND" in os.environ:
        with service(tmp_path_factory.mktemp("wheel"), 0, api_key="a") as api, connect(api) as http:
            yield http
    else:
        with httpx.Client(base_url=request.getfixturevalue("gate").url) as http:
            yield http


def test_every_file_of_the_page_is_served_without_the_key(stranger):
    files = [path for path in FOLDER.rglob("*") if path.is_file()]
    assert len(files) > 20
    for path in files:
        served = stranger.get(f"/page/{path.relative_to(FOLDER).as_posix()}")
        assert served.content == path.read_bytes(), path
    assert stranger.get("/page/%2E%2E/main.py").status_code == 404


def test_the_page_allows_no_other_host(stranger):
    directives = stranger.get("/").headers["Content-Security-Policy"].split("; ")
    assert "default-src 'self'" in directives
    sources = {source for directive in directives for source in directive.split()[1:]}
    assert sources <= {"'self'", "'none'", "blob:"}
