import json

import numpy as np
import pytest
from playwright.sync_api import expect

from tests.page.helpers import BRIEF_TRAINING

GALLERY = """async () => {
  const { GALLERY } = await import("./page/structure/gallery.js");
  const { inputsOfExample, problemOf } = await import("./page/structure/problem.js");
  return JSON.stringify(Object.keys(GALLERY).map((name) => {
    const { structure, values, target } = inputsOfExample(name);
    return [name, problemOf(structure).definition, values, target];
  }));
}"""
# Designs that meet each entry's target, as the search found them.
SOLUTIONS = {
    "Anti-reflection coating": {"t1": 98.46, "t2": 130.4, "t3": 33.69, "t4": 16.6},
    "Band-pass filter": {"high": 60.63, "low": 114.35, "cavity": 161.16},
    "Wire-grid polariser": {"h": 183.9, "w": 63.1},
    "Transmission grating": {"depth": 1836, "w": 470.4},
    "Plasmon sensor": {"t": 51.98, "wavelength": 731.3},
    "Guided-mode sensor": {"p": 527.62, "etch": 33.3},
    "Disc absorber": {"d": 1089, "t": 55.35},
    "Pillars for a lens": {"d": 84.76},
    "Nothing": {},
}


def test_every_target_in_the_gallery_can_be_met(tab, api):
    entries = json.loads(tab.open("structure").evaluate(GALLERY))
    assert [name for name, *_ in entries] == list(SOLUTIONS)
    for name, problem, first, target in entries:
        assert first.keys() == SOLUTIONS[name].keys()
        ends = [band[end] for band in target["bands"] for end in ("start", "end")]
        body = {"problem": problem, "design": SOLUTIONS[name], "bands": target["bands"]}
        body |= {"axis": sorted(set(ends))} if ends else {"resonances": True}
        answer = api.post("/v1/spectra", json=body).raise_for_status().json()
        assert answer["violations"] == [], name
        assert [band["met"] for band in answer.get("bands", [])] == [True] * (len(ends) // 2), name
        for wanted in target["resonances"]:
            [found] = answer["resonances"]
            assert wanted["least"] < found["width"] < wanted["most"]
            assert found["centre"] == pytest.approx(wanted["centre"], abs=found["width"] / 10)


def test_a_coating_is_built_from_nothing_and_designed(tab):
    page = tab.open("structure")
    page.select_option("#gallery", "Nothing")
    tab.settle()
    assert tab.curve("Your design") == pytest.approx([(0.52 / 2.52) ** 2] * 101, abs=1e-4)

    page.click("text=+ Layer")
    page.click(".layer .material")
    page.fill("[name=search]", "magnesium fluoride")
    page.click(".choices button >> nth=0")
    expect(page.locator(".layer .material")).to_have_text("MgF2")
    tab.settle()
    assert tab.curve("n", ".panel")[0] == pytest.approx(1.39, abs=0.03)
    page.fill(".panel [name=n]", f"{1.52**0.5:.5f}")
    page.fill("[name=thickness_nm]", "2 * (")
    expect(page.locator(".layer .error")).to_contain_text("cannot be read")
    page.fill("[name=thickness_nm]", "100")
    page.click("[aria-label='Vary Thickness']")
    page.click("text=Add a band")
    for name, value in {"start": "595", "end": "605", "min": "", "max": "0.0001"}.items():
        page.fill(f".band [name={name}]", value)
    expect(page.locator(".verdict")).to_contain_text("missed by")

    page.dblclick("text=Find designs")
    expect(page.locator("#candidates .met").first).to_be_visible()
    expect(page.locator(".verdict")).to_contain_text("met by")
    quarter_wave_nm = 600 / 4 / 1.52**0.5
    found_nm = float(page.input_value("[aria-label='Value of t (nm)']"))
    assert (found_nm, tab.count("/v1/designs")) == (pytest.approx(quarter_wave_nm, rel=0.01), 1)

    # With no reflection there is no standing wave above it.
    page.mouse.click(*tab.place("#spectrum .frame", 0.5, 0.5))
    expect(page.locator("#fields .chart")).to_be_visible()
    assert tab.curve("|E|²", "#fields")[-5:] == pytest.approx([1] * 5, abs=0.02)

    page.select_option("#responses select", "transmittance")  # The band follows its response.
    expect(page.locator("#candidates .stale")).to_be_visible()
    expect(page.locator("#candidates >> text=CSV")).to_be_disabled()
    expect(page.locator(".verdict")).to_contain_text("missed by 1")


def test_the_pictures_follow_the_layers_and_the_spectrum_comes_coarse_first(tab):
    page = tab.open("structure")
    page.select_option("#gallery", "Guided-mode sensor")
    [line] = tab.last("/v1/spectra")[1]["resonances"]
    expect(page.locator("#spectrum .label")).to_have_text(f"Q {round(line['q'], -1):g}")
    page.mouse.click(*tab.place("#spectrum .frame", (line["centre"] - 820) / 60, 0.5))
    expect(page.locator("#field-map canvas")).to_be_visible()
    assert np.max(tab.last("/v1/spectra")[1]["fields"]["electric"]) > 30
    page.click("#fields >> text=Close")

    tab.hold("/v1/spectra")
    page.click("[aria-label='Move down'] >> nth=0")
    page.select_option("[aria-label=Shape] >> nth=1", "ring")
    page.fill("[name=arm_nm]", "40")
    ring = page.locator("#top-view path[fill-rule]").first.evaluate(
        "path => [0, 80, 100, 130].map((x) => path.isPointInFill(new DOMPoint(x, 0)))"
    )
    assert ring == [False, False, True, False]
    expect(page.locator("path[data-name='Your design']")).to_have_class("stale")
    page.click("[aria-label=Remove] >> nth=1")
    tab.release()
    sent, _ = tab.last("/v1/spectra")
    assert "period_nm" not in sent["problem"]["simulator"]
    assert (sent["design"], "accuracy" in sent) == ({}, False)


def test_a_long_search_goes_on_as_a_job_and_a_model_makes_it_instant(tab, api):
    page = tab.open("structure", samples=40)
    page.evaluate("network.answers['/v1/designs'] = {stopped: 'time'}")  # As on a slow machine.
    tab.hold("/v1/jobs")
    page.click("text=Find designs")
    expect(page.locator("#candidates .met").first).to_be_visible()  # The best so far.
    tab.release()
    sent, job = tab.last("/v1/jobs")
    assert sent["body"]["start"][0] == tab.last("/v1/designs")[1]["candidates"][0]["design"]
    best = api.get(f"/v1/jobs/{job['id']}").json()["result"]["candidates"][0]
    page.reload()
    expect(page.locator("#candidates tbody tr").first).to_contain_text(
        f"{best['design']['t1']:.4g}"
    )
    assert (tab.last("/v1/jobs")[1]["id"], tab.count("/v1/designs")) == (job["id"], 0)

    page.evaluate("network.refusals['/v1/yield'] = 'needs_job'")
    page.click("#bands .primary")
    expect(page.locator("#bands .tiles")).to_contain_text("of devices meet every band")

    page.evaluate("fields => (network.jobs.train = fields)", BRIEF_TRAINING)
    page.click("text=Train a model")
    page.click("text=Design with it")
    expect(page.locator("#design #model")).to_contain_text("Anti-reflection coating")
    expect(page.locator("#design .verdict")).to_be_visible()
    assert tab.last("/v1/designs")[0]["bands"] == sent["body"]["bands"]
