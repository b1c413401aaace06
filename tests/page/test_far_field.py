import numpy as np
import pytest
from playwright.sync_api import expect

from tests.page.helpers import GDS_HEADER

BRIGHTEST = """canvas => {
  const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const greens = data.filter((_, index) => index % 4 === 1);
  const pixel = greens.indexOf(greens.reduce((most, each) => Math.max(most, each)));
  return [(2 * (pixel % width)) / width - 1, 1 - (2 * Math.floor(pixel / width)) / width];
}"""


def polar_cut(page, engine):
    points = page.locator(f"#cut [data-name={engine}]").get_attribute("points")
    x, y = np.array([each.split(",") for each in points.split()], float).T
    return np.degrees(np.arctan2(np.abs(x), -y)), np.hypot(x, y)


def test_a_layout_is_painted_uploaded_and_designed(tab):
    page = tab.page
    _, solved = tab.exchange("/v1/far-fields", lambda: tab.open("far-field"))
    page.check("#scale [value=linear]")
    theta_deg, solver_px = polar_cut(page, "solver")
    um_per_px = max(solved["amplitude_um"]) / solver_px.max()
    assert theta_deg == pytest.approx(solved["theta_deg"], abs=1e-6)
    assert solver_px * um_per_px == pytest.approx(solved["amplitude_um"])
    differences = (polar_cut(page, "surrogate")[1] - solver_px) * um_per_px
    assert tab.curve("", "#difference") == pytest.approx(differences, abs=1e-4)
    expect(page.locator("#engines")).to_contain_text("MARE")
    specular = [-np.sin(np.radians(13)), 0]
    assert page.locator("#pattern canvas").evaluate(BRIGHTEST) == pytest.approx(specular, abs=0.02)

    tab.allow_refusals(422)  # The surrogate declines an array of another size.
    tab.choose_file("#layout-file", "sizes.csv", "0.5,0.6,1\n0.7,,1")
    expect(page.locator("#layout .error")).to_contain_text("no size in column 2")
    tab.exchange("/v1/far-fields", lambda: tab.choose_file("#layout-file", "a", "0.5,0.6\n0.7,0.8"))
    expect(page.locator("#comparison .warning")).to_contain_text("The surrogate declines")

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
    expect(page.locator("#beam-result")).to_contain_text("θ = 30°")
    assert tab.download("#layout-gds").startswith(GDS_HEADER)
    tab.check_narrow_window()
