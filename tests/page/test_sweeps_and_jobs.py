import numpy as np
import pytest
from playwright.sync_api import expect

from tests.app.test_own_sweeps import csv, peak
from tests.client.service import TINY

SCRIPT, FORMULA, LINK = "<script>window.ran = 1</script>", "=1+1", "<b>h</b>"
NETWORK, BRIEFLY = TINY | {"components": 2}, {"recipe": {"steps": 5}}


def test_a_sweep_becomes_a_model_and_its_names_stay_text(tab, api):
    """The sweep has two responses of an `other` quantity, a linked column and no solver."""
    w, h = np.random.default_rng(0).uniform([60, 20], [240, 95], (40, 2)).T
    columns = {f"{FORMULA} (nm)": w, f"{LINK} (nm)": h, "gap (nm)": 400 - w}
    sweep = csv(columns, {"TE": peak(w, h), "TM": peak(w, h) / 2})
    page = tab.open("data")
    expect(page.locator("#preview")).to_contain_text("example")
    tab.exchange("/preview", lambda: tab.choose_file("#sweep-file", "sweep.csv", sweep))
    expect(page.locator("#preview")).to_contain_text(f"{FORMULA} (nm), {LINK} (nm)")
    assert all("&lt;b&gt;h" in name for name in tab.curves("#preview-plot"))
    expect(page.locator("#save-dataset button")).to_be_disabled()
    tab.exchange("/preview", lambda: page.select_option("#upload .question select", "other"))
    page.fill("#save-dataset [name=name]", SCRIPT)
    tab.exchange("/v1/datasets", lambda: page.click("#save-dataset button"))
    expect(page.locator("#dataset-list td").first).to_contain_text(SCRIPT)
    assert tab.download("#dataset-list >> text=CSV").startswith(f"'{FORMULA}".encode())

    job_id = tab.start_job("train", network=NETWORK, **BRIEFLY)
    expect(page.locator("#job-result")).to_contain_text("surrogate MAE")
    job = api.get(f"/v1/jobs/{job_id}").json()
    model, losses = job["result"]["model"], next(iter(job["losses"].values()))
    assert tab.curves("#losses .plot")["validation"] == losses["validation"]

    tab.start_job("finetune", model=model, **BRIEFLY)
    expect(page.locator("#job-result thead")).to_contain_text("Fine-tunedFrom scratch")
    assert "scratch validation" in tab.curves("#losses .plot")
    row = f"#model-list tr:has-text('{model}')"
    page.check(f"{row} input")
    expect(page.locator("#model-card")).to_contain_text(f"40 rows of {SCRIPT}")
    assert model.encode() in tab.download(f"{row} >> text=Download")

    _, proposal = tab.exchange("/v1/designs", lambda: page.click(f"{row} >> text=Use"))
    best = proposal["candidates"][0]
    assert tab.curve("1", chart=1) == pytest.approx(best["spectrum"]["TM"], abs=1e-4)
    expect(page.locator("#candidates thead")).to_contain_text(f"{FORMULA} (nm){LINK} (nm)gap (nm)")
    expect(page.locator("#cross-section")).to_be_hidden()
    expect(page.locator("#design-gds")).to_be_hidden()
    value = "#sliders [type=number] >> nth=0"
    _, moved = tab.exchange("/v1/spectra", lambda: tab.enter(value, "150"))
    top = np.add(moved["spectrum"]["TE"], moved["uncertainty"]["TE"])
    assert tab.curve("± σ")[: len(top)] == pytest.approx(top, abs=1e-4)

    tab.allow_refusals(409)  # A model was trained on the dataset, so the page asks again.
    page.click("nav >> text=Data and models")
    tab.settle()
    page.click("#dataset-list >> text=Delete")
    expect(page.locator("#dataset-list")).to_contain_text("None yet")
    assert page.evaluate("[window.ran, document.querySelector('main b')]") == [None, None]
    tab.check_narrow_window()


def test_a_study_shows_its_figures_and_a_job_can_be_cancelled(tab, api):
    page = tab.open("data")
    expect(page.locator("#model-card")).to_contain_text("absorber")
    tab.start_job("similarity-study", samples=2, problems=["spheres-si-tm"])
    page.wait_for_function("() => document.querySelector('#job-result img')?.naturalWidth > 100")

    job_id = tab.start_job("generate", samples=2000)
    page.click("#job-list >> text=Cancel")
    expect(page.locator("#job-list .badge").first).to_have_text("cancelled")
    page.click("#job-list >> text=Delete >> nth=0")
    expect(page.locator("#job-title")).to_contain_text("similarity-study")
    assert api.get(f"/v1/jobs/{job_id}").status_code == 404

    tab.allow_refusals(422)
    page.fill("#new-job textarea", "")
    page.fill("#new-job [name=samples]", "0")
    page.click("#new-job .primary")
    expect(page.locator("label:has([name=samples]) + .error")).to_contain_text("samples")
