import json
from pathlib import Path

import gdstk

from tests.client.conftest import EXAMPLES


def test_the_command_saves_a_lens_s_mask_table_and_figure(lightloom):
    outcome = lightloom(
        "metalens --wavelength-nm 532 --diameter-um 4 --focal-um 5 --grid 20 --no-check --json "
        "--gds lens.gds --csv lens.csv --plot focus.png --problem",
        EXAMPLES / "pillar.yaml",
    )
    count = json.loads(outcome[1])["result"]["elements"]
    (top,) = gdstk.read_gds("lens.gds").top_level()
    assert len(top.get_polygons(layer=1, datatype=0)) == count == 197
    assert len(Path("lens.csv").read_text("utf-8").splitlines()) == count + 1
    assert Path("focus.png").read_bytes().startswith(b"\x89PNG")
