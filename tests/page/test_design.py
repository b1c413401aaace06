import csv
import io

import gdstk
import pytest
from playwright.sync_api import expect

AXES = "#spectrum .frame"
GREEN = {"start": 530, "end": 550, "min": 0.7}
QUICK = {
    "target": {"unit": "nm", "curves": {}, "bands": [GREEN], "resonances": []},
    "search": {"top_k": 1},
}


def value_of(name):
    return f"[aria-label='Value of {name} (nm)']"


def rows_of(table):
    return list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"))))


def test_it_goes_from_an_example_to_a_yield_a_table_and_a_mask(tab, tmp_path):
    page = tab.open("design")
    _, proposal = tab.last("/v1/designs")
    best, second = proposal["candidates"][:2]
    assert tab.curve("1") == pytest.approx(best["spectrum"], abs=1e-4)
    assert tab.curve("Target") == pytest.approx(best["spectrum"], abs=0.02)
    expect(page.locator("#candidates")).to_contain_text("within an RMS error of 0.02")
    expect(page.locator("#bands .met")).to_have_count(2)

    page.press("#candidates input:checked", "ArrowDown")
    page.press("[aria-label='w (nm)']", "Home")
    sent, moved = tab.last("/v1/spectra")
    assert sent["design"] == second["design"] | {"w": 45}
    assert tab.curve("Your design") == pytest.approx(moved["spectrum"], abs=1e-4)

    page.click("#candidates tbody tr >> nth=0")
    page.fill(".band [name=min] >> nth=0", "0.7")
    page.click("#bands .primary")
    sent, found = tab.last("/v1/yield")
    assert sent["bands"][0]["min"] == 0.7
    expect(page.locator("#bands .tiles")).to_contain_text(f"{100 * found['share']:.3g} %")

    shown = tab.last("/v1/designs")[1]["candidates"]
    rows = rows_of(tab.download("#candidates >> text=CSV"))
    assert [float(row["p (nm)"]) for row in rows] == [each["design"]["p"] for each in shown]
    (tmp_path / "mask.gds").write_bytes(tab.download("#geometry >> text=GDS"))
    ridge = gdstk.read_gds(tmp_path / "mask.gds").top_level()[0].get_polygons()[0]
    (left, _), (right, _) = ridge.bounding_box()
    assert 1000 * (right - left) == pytest.approx(shown[0]["design"]["w"], abs=2e-3)

    page.fill("#sigma", "300")
    expect(page.locator("#bands .tiles")).to_have_count(0)
    page.click("#bands .primary")
    expect(page.locator("#bands .row:has(#sigma) + .error")).not_to_contain_text("errors.")
    page.fill("#sigma", "3")
    expect(page.locator("main .error")).to_have_count(0)


def test_a_slow_answer_overwrites_nothing_and_offers_no_old_table(tab):
    page = tab.open("design", **QUICK)
    page.check("[aria-label='Fix h2']")
    page.fill(value_of("h2"), "60")
    assert tab.last("/v1/designs")[1]["candidates"][0]["design"]["h2"] == 60

    tab.hold("/v1/designs")
    page.fill("[name=grid]", "5")
    expect(page.locator("#candidates >> text=CSV")).to_be_disabled()
    expect(page.locator("#candidates .stale")).to_be_visible()
    page.fill(value_of("p"), "32")
    tab.release()
    tab.settle()
    page.keyboard.type("0")
    page.fill(value_of("w"), "181")
    sent, judged = tab.last("/v1/spectra")
    assert [sent["design"][name] for name in ("p", "w", "h2")] == [320, 181, 60]
    verdict = "met" if judged["bands"][0]["met"] else "missed"
    expect(page.locator(".verdict")).to_contain_text(f"{verdict} by")
    broken = page.locator("#geometry .warning", has_text="breaks your rules")
    expect(broken).to_contain_text("p − w ≥ 200")
    expect(broken).to_contain_text("w = 181 nm is off the grid of 5")

    page.fill(".band [name=max]", "0.1")
    expect(page.locator(".band + .error")).to_be_visible()
    expect(page.locator("#candidates >> text=CSV")).to_be_disabled()


def test_a_target_is_drawn_and_dragged(tab):
    page = tab.open("design", **QUICK)
    tab.drag(AXES, (0.1, 0.3), (0.2, 0.3))
    page.check("#spectrum [value=max]")
    tab.drag(AXES, (0.7, 0.4), (0.8, 0.4))
    tab.drag(AXES, (0.75, 0.4), (0.85, 0.3))
    sent, _ = tab.last("/v1/designs")
    assert sent["axis"] == list(range(430, 461, 3))
    assert sent["spectrum"] == pytest.approx([0.309] * 11, abs=0.01)
    assert sent["bands"][1] == pytest.approx({"start": 640, "end": 670, "max": 0.309}, rel=0.02)


def test_a_file_joins_the_bands_and_a_fit_keeps_its_intervals(tab, api):
    page = tab.open("design", **QUICK)
    tab.choose_file("#measured-file", notes_txt="no spectrum")
    expect(page.locator("#measured .error")).to_be_visible()
    page.fill(".band [name=min]", "0.6")
    assert tab.last("/v1/designs")[0]["bands"] == [GREEN | {"min": 0.6}]

    # The file is in other units, covers a part of the axis, and does not say what it holds.
    design = {"p": 340, "w": 80, "h1": 255, "h2": 110, "h3": 95}
    axis = list(range(400, 601, 10))
    truth = api.post("/v1/spectra", json={"design": design, "axis": axis}).json()["spectrum"]
    rows = [f"{nm / 1000},{1 - value:.3f}" for nm, value in zip(axis, truth, strict=True)]
    tab.choose_file("#measured-file", film_csv="\n".join(["Wavelength (um),Y", *rows]))
    page.select_option("#measured .question [name=holds]", "reflectance")
    page.fill("#measured .question [name=transmittance]", "0")
    page.check("text=Fit as a measurement")
    expect(page.locator("#candidates")).to_contain_text("90 % interval")
    assert tab.curve("Target") == pytest.approx(truth, abs=1e-3)
    fit = tab.last("/v1/designs")[1]["candidates"][0]["fit"]
    expect(page.locator(".band .verdict")).to_be_visible()
    [row] = rows_of(tab.download("#candidates >> text=CSV"))
    assert float(row["uncertainty of p (nm)"]) == pytest.approx(fit["uncertainty"]["p"])

    tab.drag(AXES, (0.8, 0.2), (0.9, 0.2))
    sent, _ = tab.last("/v1/designs")
    assert sent["axis"] == pytest.approx([*axis, *range(640, 671, 3)])
    assert sent["spectrum"][: len(axis)] == pytest.approx(truth, abs=1e-3)
    assert sent["bands"] == [GREEN | {"min": 0.6}]
