import gdstk
import numpy as np
import pytest
from playwright.sync_api import expect


def test_a_table_becomes_a_lens_whose_files_belong_to_its_inputs(tab, api, tmp_path):
    rows = [f"{60 + 5 * step},1,{12 * step - 180}" for step in range(30)]
    files = {"file": ("pillars.csv", "\n".join(["D (nm),T,phase (deg)", *rows]))}
    form = {"axis_start": 532, "axis_unit": "nm", "quantity": "all"}
    dataset = api.post("/v1/datasets", files=files, data=form).raise_for_status().json()

    page = tab.open("lenses")
    expect(page.locator("#top-view")).to_be_visible()
    page.check("#elements [value=table]")
    page.select_option("[name=dataset]", dataset["id"])
    page.fill("[name=pitch_nm]", "250")
    page.fill("[name=diameter_um]", "-8")
    page.click("text=Make the lens")
    expect(page.locator("#lens .error")).to_be_visible()
    page.fill("[name=diameter_um]", "8")
    expect(page.locator("main .error")).to_have_count(0)
    page.fill("[name=focal_um]", "12")
    page.dblclick("text=Make the lens")
    lens = api.get(f"/v1/jobs/{tab.last('/v1/jobs')[1]['id']}").json()["result"]
    assert tab.count("/v1/jobs") == 2
    expect(page.locator("#focus")).to_contain_text(f"{lens['fwhm_um']:.3g} µm")
    peak = max(tab.curve("Intensity / incident"))
    assert peak == pytest.approx(max(lens["focal_cut"]["y"]), rel=1e-3)

    (tmp_path / "lens.gds").write_bytes(tab.download("#focus >> text=GDS"))
    [top] = gdstk.read_gds(tmp_path / "lens.gds").top_level()
    assert len(top.get_polygons(layer=1, datatype=0)) == lens["elements"]
    table = np.genfromtxt(tab.download("#focus >> text=CSV").splitlines()[1:], delimiter=",")
    assert len(table) == lens["elements"]

    page.fill("[name=focal_um]", "13")
    expect(page.locator("#focus >> text=GDS")).to_be_disabled()
    expect(page.locator("#focus .stale")).to_be_visible()
    page.click("nav >> text=Data")
    page.click("text=Show in Lenses")
    expect(page.locator("[name=focal_um]")).to_have_value("12")
    expect(page.locator("#focus >> text=GDS")).to_be_enabled()
