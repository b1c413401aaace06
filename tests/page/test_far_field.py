import numpy as np
import pytest
from playwright.sync_api import expect

from tests.page.helpers import GDS_HEADER

BRIGHTEST = """plot => {
  const [{ z, customdata }] = plot.data;
  const peaks = z.map((row) => Math.max(...row.filter(isFinite)));
  const row = peaks.indexOf(Math.max(...peaks));
  return customdata[row][z[row].indexOf(peaks[row])];
}"""


def test_a_layout_is_painted_uploaded_and_designed(tab):
    page = tab.page
    _, solved = tab.exchange("/v1/far-fields", lambda: tab.open("far-field"))
    page.check("#scale [value=linear]")
    curves = tab.curves("#cut")
    assert curves["solver"] == solved["amplitude_um"]
    differences = np.subtract(curves["surrogate"], curves["solver"])
    assert tab.curves("#difference")["Difference"] == pytest.approx(differences)
    expect(page.locator("#engines")).to_contain_text("MARE")
    assert page.locator("#pattern").evaluate(BRIGHTEST) == pytest.approx([13, 180], abs=1)

    page.dblclick("#cut")
    page.wait_for_function(
        "top => document.querySelector('#cut').layout.polar.radialaxis.range[1] > top",
        arg=max(curves["solver"]),
    )

    # A zoom and a hidden curve outlast a new layout.
    page.click("#cut .legendtoggle >> nth=1")
    expect(page.locator("#cut .scatterlayer .trace")).to_have_count(1)
    tab.drag("#difference .nsewdrag", (0.25, 0.5), (0.5, 0.5))
    tab.exchange("/v1/far-fields", lambda: page.click("#randomise"))
    expect(page.locator("#cut .scatterlayer .trace")).to_have_count(1)
    zoom_deg = page.locator("#difference").evaluate("plot => plot.layout.xaxis.range")
    assert zoom_deg == pytest.approx([45, 90], abs=1)

    tab.allow_refusals(422)  # The surrogate declines an array of another size.
    tab.choose_file("#layout-file", "sizes.csv", "0.5,0.6,1\n0.7,,1")
    expect(page.locator("#layout .error")).to_contain_text("no size in column 2")
    sizes = "0.5,0.6,\n0.7,0.8,"
    tab.exchange("/v1/far-fields", lambda: tab.choose_file("#layout-file", "a", sizes))
    expect(page.locator("#layout .warning")).to_contain_text("2 rows and 2 columns")
    expect(page.locator("#comparison .warning")).to_have_text(
        "There is nothing to compare with. The surrogate only knows 50 × 50 elements, not 2 × 2."
    )

    # Row 0 is the lowest, and the brush starts at the largest size.
    corner = (0.9, 0.1)
    sent, _ = tab.exchange("/v1/far-fields", lambda: tab.drag("#layout-canvas", corner, corner))
    assert sent["geometry"] == [[[0.5, 1.1], [0.7, 0.8]]]
    page.press("#layout-canvas", "ArrowUp")
    sent, _ = tab.exchange("/v1/far-fields", lambda: page.keyboard.press("Space"))
    assert sent["geometry"] == [[[0.5, 1.1], [0.7, 1.1]]]

    page.fill("#beam [name=side]", "6")
    page.fill("#beam [name=steps]", "2")
    sent, _ = tab.exchange("/v1/far-fields", lambda: page.click("#beam .primary"))
    assert np.shape(sent["geometry"]) == (1, 6, 6)
    expect(page.locator("#beam-result")).to_contain_text("θ = 30°, φ = 180°")
    assert tab.download("#layout-gds").startswith(GDS_HEADER)
    tab.check_narrow_window()
