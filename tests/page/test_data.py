import io
import json

import numpy as np
import pytest
from playwright.sync_api import expect
from scipy.io import savemat

from tests.page.helpers import BRIEF_TRAINING

SCRIPT, FORMULA, MARKUP = "<script>window.ran = 1</script>", "=1+1", "<b>h</b>"
SETTINGS = "#new-job textarea"


def sweep(seed, runs=40, names=("w", "h"), in_si=False):
    """A peak that moves with one size and grows with the other."""
    wavelength_nm = np.linspace(500, 900, 21)
    sizes = np.random.default_rng(seed).uniform([60, 20], [240, 95], (runs, 2))
    peaks = sizes[:, 1:] / 100 / (1 + ((wavelength_nm - 400 - 2 * sizes[:, :1]) / 50) ** 2)
    points = [f"{3e17 / x:.6g} Hz" if in_si else f"{x:g} nm" for x in wavelength_nm]
    heading = [f"{name} ({'m' if in_si else 'nm'})" for name in names]
    rows = np.hstack([sizes * (1e-9 if in_si else 1), peaks])
    lines = [[*heading, *(f"absorbance at {x}" for x in points)], *rows.astype(str)]
    return "\n".join(map(",".join, lines))


def save(tab, **files):
    if files:
        tab.choose_file("#sweep-file", **files)
        expect(tab.page.locator("#upload")).to_contain_text(
            ".".join(next(iter(files)).rsplit("_", 1))
        )
    tab.page.dblclick("text=Save dataset")
    return tab.last("/v1/datasets")[1]


def start(tab, kind, settings):
    tab.page.select_option("#new-job [name=kind]", kind)
    tab.page.fill(SETTINGS, json.dumps(settings))
    tab.page.dblclick("#start")
    expect(tab.page.locator("#new-job")).to_contain_text("Started")
    return tab.last("/v1/jobs")[1]["id"]


def test_a_sweep_in_metres_and_hertz_becomes_a_model_and_its_names_stay_text(tab, api):
    page = tab.open("data")
    tab.choose_file("#sweep-file", sweep_csv=sweep(0, names=(FORMULA, MARKUP), in_si=True))
    expect(page.locator("#upload")).to_contain_text(f"{FORMULA} (m), {MARKUP} (m)")
    expect(page.locator("#upload .chart")).to_contain_text("Frequency (THz)")
    page.fill("#upload [name=name]", SCRIPT)
    dataset = save(tab)
    row = f"#datasets tr:has-text('{dataset['id']}')"
    expect(page.locator(row)).to_contain_text(SCRIPT)
    files = {
        f"again_{kind}": tab.download(f"{row} >> text={kind.upper()}") for kind in ("csv", "npz")
    }

    page.click("text=Train on it")
    job_id = start(tab, "train", BRIEF_TRAINING)
    assert tab.count("/v1/jobs") == tab.count("/v1/datasets") == 1
    expect(page.locator("#job")).to_contain_text("surrogate MAE")
    expect(page.locator("#job [data-name=validation]").first).to_be_attached()
    model = api.get(f"/v1/jobs/{job_id}").json()["result"]["model"]
    weights = tab.download(f"#models tr:has-text('{model}') >> text=Download")
    tab.choose_file("#model-file", copy_safetensors=weights)
    expect(page.locator("#models tbody tr").first).not_to_contain_text(model)
    assert tab.last("/v1/models")[1]["scores"] == api.get(f"/v1/models/{model}").json()["scores"]

    page.click(f"{row} >> text=Delete")  # A model was trained on it.
    expect(page.locator("#datasets .error")).not_to_contain_text("?force")
    page.click("text=Delete with force")
    expect(page.locator(f"{row}, #datasets .error")).to_have_count(0)
    for name, content in files.items():
        assert save(tab, **{name: content})["samples"] == 40

    page.click("text=Use the model")
    expect(page.locator("#candidates thead")).to_contain_text(f"{FORMULA} (nm){MARKUP} (nm)")
    best = tab.last("/v1/designs")[1]["candidates"][0]
    shown = page.input_value(f"[aria-label='Value of {FORMULA} (nm)']")
    assert float(shown) == pytest.approx(1e9 * best["design"][FORMULA], rel=1e-4)
    assert tab.curve("1") == pytest.approx(best["spectrum"], abs=1e-4)
    assert page.evaluate("[window.ran, document.querySelector('main b')]") == [None, None]


def test_additions_build_on_each_other_and_other_files_stay_apart(tab):
    page = tab.open("data")
    text = sweep(1, 10)
    first = save(tab, first_csv=text + "\n" + text.splitlines()[1])
    expect(page.locator("#saved")).to_contain_text(first["dropped"][0]["reason"])
    for seed, samples in ((2, 20), (3, 30)):
        tab.choose_file("#sweep-file", more_csv=sweep(seed, 10))
        expect(page.locator("#saved")).to_have_count(0)
        page.select_option("[name=extends]", first["id"])
        older, first = first, save(tab)
        assert first["samples"] == samples
        expect(page.locator(f"[name=extends] [value={first['id']}]")).to_have_count(1)
        expect(page.locator(f"[name=extends] [value={older['id']}]:not(:checked)")).to_have_count(0)
    apart = save(tab, a_csv=sweep(4, 6), b_csv=sweep(5, 6))
    assert (apart["extends"], apart["samples"]) == (None, 12)


def test_the_services_questions_become_fields(tab):
    page = tab.open("data")
    file, values = io.BytesIO(), np.random.default_rng(0).uniform(size=(6, 6))
    savemat(file, {"w_nm": np.arange(6.0), "wavelength_nm": np.linspace(400, 700, 6), "R": values})
    tab.choose_file("#sweep-file", square_mat=file.getvalue())
    expect(page.locator(".question [name=runs_in]")).to_be_visible()
    expect(page.locator("text=Save dataset")).to_be_disabled()
    page.select_option(".question [name=runs_in]", "columns")
    assert tab.last("/v1/files/preview")[1]["curves"][0]["values"] == pytest.approx(values[:, 0])
    expect(page.locator("text=Save dataset")).to_be_enabled()


def test_the_lists_follow_other_clients_in_pages(tab, api):
    page = tab.open("data")
    body = {"kind": "solve", "name": "far-fields", "body": {"geometry": [[0.8]]}}
    for index in range(9):
        api.post("/v1/jobs", params={"name": f"other {index}"}, json=body).raise_for_status()
    total = api.get("/v1/jobs").json()["total"]
    expect(page.locator("#jobs .pager")).to_contain_text(f"1 to 8 of {total}")
    page.click("#jobs >> text=Next")
    page.click("#jobs tr:has-text('other 0') >> text=Rename")
    expect(page.locator("#jobs tbody tr").first).to_contain_text("renamed")

    start(tab, "similarity-study", {"samples": 2, "problems": ["spheres-si-tm"]})
    page.wait_for_function("() => document.querySelector('#job img')?.naturalWidth > 100")
    start(tab, "generate", {"problem": "absorber", "samples": 5000})
    page.click("#jobs >> text=Cancel")
    expect(page.locator("#jobs .badge").first).to_have_text("cancelled")

    page.fill(SETTINGS, "{")
    page.click("#start")
    expect(page.locator("#new-job .error")).to_contain_text("not a JSON object")
    page.fill(SETTINGS, "")
    expect(page.locator("main .error")).to_have_count(0)
