import pytest
from playwright.sync_api import expect

from tests.page.helpers import GDS_HEADER, KEY

AXES = "#spectra .frame"


def test_it_asks_for_the_key_and_goes_from_an_example_to_a_mask(tab, gate):
    page = tab.page
    tab.allow_refusals(401)
    page.goto("/")
    page.fill("#key-dialog input", "wrong")
    page.keyboard.press("Enter")
    expect(page.locator("#key-refused")).to_be_visible()
    page.fill("#key-dialog input", KEY)
    _, proposal = tab.exchange("/v1/designs", lambda: page.keyboard.press("Enter"))
    best, second = proposal["candidates"][:2]
    assert tab.curve("1") == pytest.approx(best["spectrum"], abs=1e-4)
    assert tab.curve("Target") == pytest.approx(best["spectrum"], abs=0.02)
    row = page.locator("#candidates tbody tr").first
    expect(row).to_contain_text(f"{best['mu']['p']:.4g} ± {best['sigma']['p']:.2g}")
    expect(page.locator("#sliders polyline").first).to_be_attached()

    page.press("#candidates input:checked", "ArrowDown")
    slider = "#sliders [aria-label='w (nm)']"
    sent, moved = tab.exchange("/v1/spectra", lambda: page.press(slider, "Home"))
    assert sent["design"] == second["design"] | {"w": 45}
    assert tab.curve("Adjusted") == pytest.approx(moved["spectrum"], abs=1e-4)
    film, ridge = page.locator("#cross-section rect").evaluate_all(
        "boxes => boxes.slice(1, 3).map((box) => [box.getBBox().width, box.getBBox().height])"
    )
    assert ridge[0] / film[1] == pytest.approx(45 / second["design"]["h3"], rel=1e-4)

    # A busy service is asked again. If it stays busy, the old curve fades until a retry works.
    tab.allow_refusals(429)
    gate.refusals = [(429, 0), (429, 3600)]
    page.press(slider, "End")
    expect(page.locator("#geometry .error")).to_contain_text("It is full")
    expect(page.locator(".adjusted")).to_have_css("opacity", "0.25")
    sent, _ = tab.exchange("/v1/spectra", lambda: page.click("text=Try again"))
    assert (sent["design"]["w"], gate.refusals) == (190, [])
    expect(page.locator(".adjusted")).to_have_css("opacity", "1")

    page.click("#candidates tbody tr >> nth=0")
    expect(page.locator("#bands .met")).to_have_count(2)
    sent, found = tab.exchange("/v1/yield", lambda: page.click("#estimate-yield"))
    assert sent["design"] == proposal["candidates"][0]["design"]
    expect(page.locator("#yield")).to_contain_text(f"{100 * found['share']:.3g} %")
    assert b"p (nm)" in tab.download("#designs-csv")
    assert tab.download("#design-gds").startswith(GDS_HEADER)
    tab.check_narrow_window()


def test_a_target_is_drawn_dragged_or_read_from_a_file(tab):
    page = tab.page
    tab.exchange("/v1/designs", lambda: tab.open("design/gone"))
    expect(page.locator("#target .warning")).to_contain_text("no spectral model gone")
    tab.exchange("/v1/designs", lambda: tab.enter("#top-k", "1"))
    tab.exchange("/v1/designs", lambda: page.select_option("#example", index=1))
    sent, _ = tab.exchange("/v1/designs", lambda: tab.drag(AXES, (0.4, 0.5), (0.5, 0.5)))
    assert sent["spectrum"][40:51] == pytest.approx([0.515] * 11, abs=0.01)
    assert sent["spectrum"][60] < 0.3

    page.check("#tool [value=max]")
    sent, _ = tab.exchange("/v1/designs", lambda: tab.drag(AXES, (0.5, 0.7), (0.6, 0.7)))
    assert sent["bands"] == [pytest.approx({"start": 550, "end": 580, "max": 0.72}, rel=0.02)]

    sent, _ = tab.exchange("/v1/designs", lambda: tab.drag(AXES, (0.55, 0.7), (0.75, 0.6)))
    assert sent["bands"] == [pytest.approx({"start": 610, "end": 640, "max": 0.62}, rel=0.02)]

    tab.allow_refusals(422)
    tab.enter("[data-field='bands[0].min']", "0.9")
    expect(page.locator("[data-field='bands[0]'] + .error")).to_contain_text("Swap them")

    # The file is in other units, reaches beyond the model's axis, and does not say what it holds.
    rows = [f"{nm / 1000},{0.3 + (nm - 400) / 1000}" for nm in range(380, 760, 20)]
    tab.choose_file("#measured-file", "film.csv", "\n".join(["Wavelength (um),Y", *rows]))
    page.select_option("#measured .question [name=holds]", "reflectance")
    expect(page.locator("#measured .question")).to_contain_text("What is the transmittance?")
    tab.exchange("/v1/designs/file", lambda: tab.enter("#measured [name=transmittance]", "0"))
    assert tab.curve("Target") == pytest.approx([0.7 - 0.02 * i for i in range(16)], abs=1e-4)
    expect(page.locator("#spectra")).to_contain_text("Wavelength (µm)")
    expect(page.locator("#proposal .warning", has_text="are left out")).to_be_visible()
    expect(page.locator("#design .error")).to_have_count(0)
    assert b"0.4 um" in tab.download("#designs-csv")
