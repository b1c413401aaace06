import csv
import json

import numpy as np
import pytest

from lightloom.app.examples import DESIGN
from tests.helpers import answer, download, new_dataset
from tests.importing.helpers import npz

PREVIEW, DESIGNS = "/v1/files/preview", "/v1/designs/file"
SWEEP = "w (nm),p,400,500,600\n80,350,0.1,0.2,0.3\n90,350,0.4,,0.6\n100,350,0.7,0.8,0.9\n"
QUICK = json.dumps({"top_k": 1, "refine": "surrogate"})


def send(client, path, content, status=200, **form):
    response = client.post(path, files={"file": ("data.csv", content)}, data=form)
    assert response.status_code == status, response.text
    return response.json() if status == 200 else response.json()["detail"]


@pytest.fixture(scope="module")
def truth(client):
    solved = answer(client, "/v1/spectra", design=DESIGN)
    return np.array(solved["axis"]), np.array(solved["spectrum"])


def measured(axis, values, header="Wavelength (nm),%R"):
    return "\n".join([header, *(f"{x},{y}" for x, y in zip(axis, values, strict=True))]) + "\n"


def test_a_preview_asks_what_is_open_and_then_reads_the_file(client):
    first = send(client, PREVIEW, SWEEP)
    assert [each.partition(":")[0] for each in first["questions"]] == ["quantity", "axis_unit"]
    assert (first["curves"][0]["quantity"], first["curves"][0]["axis_unit"]) == ("other", None)

    shown = send(client, PREVIEW, SWEEP, quantity="absorbance", axis_unit="nm", columns="")
    assert (shown["count"], shown["parameters"], shown["questions"]) == (2, ["w"], [])
    assert (shown["fixed"], shown["units"]) == ({"p": 350}, {"w": "nm"})
    assert [(each["count"], each["runs"]) for each in shown["dropped"]] == [(1, [1])]
    assert shown["curves"][1] == {
        "name": "absorbance",
        "axis": [400, 500, 600],
        "axis_unit": "nm",
        "values": [0.7, 0.8, 0.9],
        "quantity": "absorbance",
        "parameters": {"w": 100},
    }


def test_a_preview_shows_the_first_twenty_curves(client):
    text = "w,A 400 nm,A 500 nm\n" + "".join(f"{w},0.1,0.2\n" for w in range(30))
    shown = send(client, PREVIEW, text)
    assert shown["count"] == 30
    assert [curve["parameters"]["w"] for curve in shown["curves"]] == list(range(20))


def test_a_list_is_a_repeated_field(client):
    text = "w,wl (nm),u,v,z\n1,400,.1,.2,.3\n1,500,.2,.3,.4\n2,400,.4,.5,.6\n2,500,.5,.6,.7\n"
    shown = send(client, PREVIEW, text, quantity="other", columns=["u", "z"])
    assert [curve["name"] for curve in shown["curves"]] == ["u", "z", "u", "z"]


@pytest.mark.parametrize(
    ("content", "form", "start"),
    [
        (SWEEP, {"quantiti": "absorbance"}, "quantiti: There is no such field"),
        (SWEEP, {"axis_unit": "inch"}, "axis_unit:"),
        (SWEEP, {"transmittance": "nan"}, "transmittance:"),
        (SWEEP, {"columns": "R"}, "columns: The file has no `R`"),
        ("", {}, "file: It has no rows"),
        (npz(A=np.array([{}], object)), {}, "file: `A` is a pickle"),
    ],
    ids=range(6),
)
def test_a_refusal_names_its_field(client, content, form, start):
    assert send(client, PREVIEW, content, 422, **form).startswith(start)


@pytest.mark.parametrize("kind", ["npz", "csv"])
@pytest.mark.parametrize(
    ("problem", "name"), [("absorber", "spectra"), ("spheres-si", "amplitude")]
)
def test_own_downloads_can_be_previewed(client, problem, name, kind):
    dataset = new_dataset(client, problem, samples=2)
    content = client.get(f"/v1/datasets/{dataset}/download?format={kind}").content
    form = {"quantity": "absorbance"} if kind == "csv" else {}
    shown = send(client, PREVIEW, content, **form)
    assert (shown["count"], shown["questions"]) == (2, [])
    values = [curve["values"] for curve in shown["curves"]]
    np.testing.assert_allclose(values, download(client, dataset)[name], rtol=1e-6)
    if problem == "absorber":
        assert shown["parameters"] == list(DESIGN)
    else:
        assert shown["layout"] == [1, 10, 10]


def test_a_measured_reflectance_is_a_target_once_the_transmittance_is_known(client, truth):
    axis, absorbance = truth
    text = measured([900, *axis[::-1]], [700, *(100 - 100 * absorbance[::-1])])
    assert send(client, DESIGNS, text, 422, request=QUICK).startswith("transmittance:")

    from_file = send(client, DESIGNS, text, transmittance="0", request=QUICK)
    typed = answer(
        client, "/v1/designs", spectrum=absorbance.tolist(), axis=axis.tolist(), **json.loads(QUICK)
    )
    assert from_file["candidates"][0]["design"] == pytest.approx(
        typed["candidates"][0]["design"], rel=1e-3
    )
    assert any("1 points are outside" in warning for warning in from_file["warnings"])

    form = {"transmittance": "0", "request": QUICK}
    table = client.post(f"{DESIGNS}?format=csv", files={"file": ("a.csv", text)}, data=form)
    (row,) = csv.DictReader(table.iter_lines())
    assert float(row["w (nm)"]) == from_file["candidates"][0]["design"]["w"]
    assert row["warnings"] == " ".join(from_file["warnings"])


def test_the_file_and_the_request_may_have_different_units(client, truth):
    axis, absorbance = truth
    text = measured(299_792.458 / axis, 1 - absorbance, header="")
    request = json.dumps(json.loads(QUICK) | {"axis_unit": "um"})
    form = {"quantity": "reflectance", "transmittance": "0", "axis_unit": "THz"}
    proposal = send(client, DESIGNS, text, request=request, **form)
    assert proposal["axis_unit"] == "um"
    np.testing.assert_allclose(proposal["candidates"][0]["spectrum"], absorbance, atol=0.05)


def test_one_of_several_samples_is_chosen_by_name_or_place(client):
    text = "film,,glass,\nnm,%R,nm,%T\n450,30,450,90\n550,40,550,91\n"
    form = {"transmittance": "0", "request": QUICK}
    assert send(client, DESIGNS, text, 422, **form).startswith("curve: The file has 2 curves (film")
    assert send(client, DESIGNS, text, 422, curve="1", **form).startswith("reflectance:")
    best = send(client, DESIGNS, text, curve="film", **form)["candidates"][0]
    assert np.interp([450, 550], np.linspace(400, 700, 101), best["spectrum"]) == pytest.approx(
        [0.7, 0.6], abs=0.02
    )


@pytest.mark.parametrize(
    ("text", "fields", "start"),
    [
        ("nm,%R\n450,30\n550,40\n", "[1]", "request: This is not a JSON object"),
        ("nm,%R\n450,30\n550,40\n", '{"axis": [1]}', "request.axis: The file gives"),
        ("nm,%R\n450,30\n550,40\n", '{"top_k": 0}', "request.top_k:"),
        ("nm,%R\n450,30\n550,40\n", '{"model": 1}', "request.model:"),
        ("nm,%R\n950,30\n990,40\n", "{}", "file: Its axis runs from 950 to 990 nm"),
        ("nm,%R\n450,300\n550,40\n", "{}", "file: Its absorbance runs from -2"),
        ("nm,Abs\n450,0.3\n550,0.4\n", "{}", "reflectance: The file holds transmittance"),
        ("nm,Field (V/m)\n450,0.3\n550,0.4\n", "{}", "holds:"),
    ],
    ids=range(8),
)
def test_a_target_that_cannot_be_used_is_refused(client, text, fields, start):
    assert send(client, DESIGNS, text, 422, transmittance="0", request=fields).startswith(start)


def test_a_file_too_large_to_be_held_in_memory_is_read(client):
    rows = np.random.default_rng(0).uniform(size=(700, 202))
    header = ",".join(["a", "b", *(f"A {400 + step} nm" for step in range(200))])
    text = "\n".join([header, *(",".join(map(str, row)) for row in rows)])
    assert len(text) > 2**21
    assert send(client, "/v1/files/preview", text, quantity="absorbance")["count"] == 700
