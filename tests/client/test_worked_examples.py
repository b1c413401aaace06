"""The code of docs/examples.md runs as it stands, and its own assertions hold."""

import os
import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "examples.md").read_text("utf-8")
OPENING, *EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
TITLES = re.findall(r"^## (.*)", PAGE, re.MULTILINE)


@pytest.mark.parametrize("code", EXAMPLES, ids=TITLES)
def test_a_worked_example_runs(code, loom, monkeypatch, tmp_path):
    if "seconds=" in code and not os.getenv("LIGHTLOOM_LONG_TESTS"):
        pytest.skip("It takes a minute. Set LIGHTLOOM_LONG_TESTS to run it.")
    monkeypatch.chdir(tmp_path)
    exec(OPENING.replace("client = Client.local()", "") + code, {"client": loom})
    (picture,) = tmp_path.glob("*.png")
    assert f"figures/{picture.name}" in PAGE
