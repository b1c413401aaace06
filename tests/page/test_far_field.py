import re

import gdstk
import numpy as np
import pytest
from playwright.sync_api import expect

SMALL = {"geometry": [[[0.5, 0.6, 0.7, 0.9]] * 3], "block": 2}
CANVAS, BRUSH = "#layout-canvas", "[aria-label='Value of Brush: radius (µm)']"
BRIGHTEST = """canvas => {
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const sums = Array.from({ length: width ** 2 }, (_, i) => data[4 * i] + data[4 * i + 1]);
  const at = sums.reduce((best, sum, i) => (sum > sums[best] ? i : best), 0);
  return [(2 * (at % width) + 1) / width - 1, 1 - (2 * Math.floor(at / width) + 1) / width];
}"""


def layout_of(tab):
    sent, _ = tab.last("/v1/far-fields")
    return {"geometry": sent["geometry"], "block": sent["block"]}


def test_the_pictures_show_the_solvers_values(tab, api):
    page = tab.open("far-field", scale="linear")
    sent, answer = tab.last("/v1/far-fields")
    array = {name: sent[name] for name in ("geometry", "block")}
    solver, surrogate = (
        api.post("/v1/far-fields", json=array | {"engine": engine}).json()["amplitude_um"]
        for engine in ("solver", "surrogate")
    )
    assert tab.curve("Difference") == pytest.approx(np.subtract(surrogate, solver), abs=1e-3)
    points = page.get_attribute("#cut [data-name=solver]", "points").replace(",", " ").split()
    radii = np.hypot(*np.array(points, float).reshape(-1, 2).T)
    assert radii / radii.max() == pytest.approx(np.divide(solver, max(solver)), abs=2e-3)
    specular = [-np.sin(np.radians(13)), 0]
    assert page.evaluate(BRIGHTEST, page.query_selector("#pattern canvas")) == pytest.approx(
        specular, abs=0.02
    )

    pattern = answer["pattern"]
    for side, place in (("above", (0.42, 0.55)), ("below", (0.8, 0.3))):
        page.mouse.move(*tab.place(f"[data-side={side}] svg", *place))
        caption = page.locator(f"[data-side={side}] figcaption")
        expect(caption).to_contain_text("at θ")
        value, theta, phi = map(float, re.findall(r"[\d.]+", caption.inner_text()))
        row = np.abs(np.subtract(pattern["theta_deg"], theta)).argmin()
        column = np.abs(np.subtract(pattern["phi_deg"], phi)).argmin()
        assert value == pytest.approx(pattern["amplitude_um"][row][column], rel=1e-3)
        assert (theta > 90) == (side == "below")


def test_painting_leaves_no_gaps_and_outlasts_the_model_and_a_reload(tab):
    page = tab.open("far-field", layout=SMALL)
    page.fill(BRUSH, "0.8")
    tab.drag(CANVAS, (0.05, 0.1), (0.95, 0.1))
    page.fill(BRUSH, "0")
    page.focus(CANVAS)
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Space")
    painted = {"geometry": [[[0.8] * 4, [0, 0.6, 0.7, 0.9], [0.5, 0.6, 0.7, 0.9]]], "block": 2}
    assert layout_of(tab) == painted

    page.select_option("#model", "spheres-pec")
    page.reload()
    assert tab.last("/v1/far-fields")[0]["model"] == "spheres-pec"
    assert layout_of(tab) == painted


def test_downloads_come_back_and_a_bad_table_changes_nothing(tab, tmp_path):
    page = tab.open("far-field", layout=SMALL)
    table = tab.download("#layout >> text=CSV")
    (tmp_path / "mask.gds").write_bytes(tab.download("#layout >> text=GDS"))
    [top] = gdstk.read_gds(tmp_path / "mask.gds").top_level()
    areas = sorted(each.area() for each in top.get_polygons(layer=1, datatype=0))
    assert np.sqrt(np.divide(areas, np.pi)) == pytest.approx(
        np.repeat(SMALL["geometry"][0][0], 12), rel=1e-3
    )

    page.click("text=Fill")
    filled = layout_of(tab)
    for text, cause in (
        ("0.5,0.6\n0.7,-0.8", "[Rr]ow 2.*column 2"),
        ("500,600\n700,800", "Sizes in nm"),
        ("5e-7,6e-7\n7e-7,8e-7", 'Sizes in m"'),
    ):
        tab.choose_file("#layout-file", sizes_csv=text)
        expect(page.locator("#layout .error")).to_have_text(re.compile(cause))
        assert layout_of(tab) == filled
    for unit, size in (("nm", 800), ("mm", 8e-4), ("m", 8e-7)):
        tab.choose_file("#layout-file", sizes_csv=f"Sizes in {unit}\n{size},{size}\n{size},0")
        expect(page.locator("#layout .warning")).to_contain_text(f"read in {unit},")
        assert layout_of(tab)["geometry"][0][0] == pytest.approx([0.8, 0.8])

    page.select_option("#model", "spheres-pec")
    tab.choose_file("#layout-file", layout_csv=table)
    expect(page.locator("#layout-caption")).to_contain_text("6 × 8")
    assert layout_of(tab) == SMALL
    expect(page.locator("main .error")).to_have_count(0)


def test_a_designed_beam_is_shown_with_the_figures_that_belong_to_it(tab, api):
    beam = {"theta_deg": 140, "phi_deg": 120, "side": 6, "steps": 2}
    page = tab.open("far-field", layout=SMALL, beam=beam)
    jobs = api.get("/v1/jobs").json()["total"]
    tab.hold("/v1/jobs")
    page.dblclick("text=Design a layout")
    expect(page.locator("text=Design a layout")).to_be_disabled()
    page.fill("[name=angle_deg]", "-20")
    expect(page.locator("#cut figcaption")).to_contain_text("φ = 0°")
    tab.release()
    expect(page.locator("#beam")).to_contain_text("designed for another")
    assert api.get("/v1/jobs").json()["total"] == jobs + 1

    page.click("text=Undo")
    expect(page.locator("#beam .tiles")).to_contain_text("θ = 140°, φ = 120°")
    expect(page.locator("#cut figcaption")).to_contain_text("φ = 120°")
    designed = layout_of(tab)
    assert np.shape(designed["geometry"]) == (1, 6, 6)

    page.reload()  # It finds the same job.
    expect(page.locator("#beam .tiles")).to_be_visible()
    assert (layout_of(tab), api.get("/v1/jobs").json()["total"]) == (designed, jobs + 1)
    page.click("text=Fill")
    expect(page.locator("#beam .tiles")).to_have_count(0)

    page.click("nav >> text=Data")
    page.click("text=Show in Far field")
    expect(page.locator("#beam .tiles")).to_be_visible()


def test_a_refusal_is_beside_its_field_and_goes_with_its_cause(tab):
    page = tab.open("far-field", layout=SMALL)
    page.fill("[name=angle_deg]", "95")
    expect(page.locator("#layout .error")).to_contain_text("90")
    expect(page.locator("main .error")).not_to_contain_text("angle_deg")
    expect(page.locator("#field .result.stale")).to_have_count(2)
    page.fill("[name=angle_deg]", "5")
    expect(page.locator("main .error, .stale")).to_have_count(0)
