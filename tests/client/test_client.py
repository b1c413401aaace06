import copy
import os
import subprocess
import sys

import gdstk
import httpx
import numpy as np
import pytest

from lightloom.client import Client, RefusedError, ServiceWarning, UnreachableError, stored
from lightloom.client.connection import Connection
from tests.client.conftest import BLOCKS_UM, DESIGN, EXAMPLES, ODD_NAME, peak


def test_help_loads_not_even_numpy_and_a_command_only_what_it_needs():
    code = """
import contextlib, sys, lightloom.cli.main
with contextlib.suppress(SystemExit):
    lightloom.cli.main.main(["--help"])
early = {"numpy", "pydantic", "httpx"} & sys.modules.keys()
lightloom.cli.main.main()
print(early, {"torch", "fastapi", "matplotlib"} & sys.modules.keys())
"""
    words = ["far-field", EXAMPLES / "blocks.csv", "--block", "5", "--compare", "--json"]
    printed = subprocess.check_output([sys.executable, "-c", code, *words], text=True)
    assert '"mare":0.0' in printed
    assert printed.endswith("set() set()\n")


def test_a_known_design_is_found_again_and_exported(loom, tmp_path):
    known = loom.spectrum({name: np.int64(value) for name, value in DESIGN.items()})
    proposal = loom.design(known.spectrum[::-1], axis=known.axis[::-1], top_k=np.int64(1))
    (best,) = proposal.candidates
    assert best.design == pytest.approx(DESIGN, abs=1)
    assert np.abs(best.spectrum - known.spectrum).max() < 0.01
    again = loom.preview(loom.save_csv(proposal, tmp_path / "designs.csv"))
    np.testing.assert_allclose(again.curves[0].values, best.spectrum)


def test_a_batch_gives_the_answers_in_order(loom):
    requests = [{"design": DESIGN | {"w": w}, "engine": "surrogate"} for w in (80, 140)]
    for request, answer in zip(requests, loom.spectrum_batch(iter(requests)), strict=True):
        np.testing.assert_allclose(answer.spectrum, loom.spectrum(**request).spectrum, atol=1e-5)
    (proposal,) = loom.design_batch([{"spectrum": answer.spectrum, "refine": "none"}])
    assert proposal.candidates[0].design["w"] == pytest.approx(140, abs=10)
    fields = loom.far_field_batch({"geometry": BLOCKS_UM[:rows]} for rows in (2, 3))
    assert [each.elements for each in fields] == [(2, 10), (3, 10)]


def test_a_pattern_comes_as_complex_arrays(loom, tmp_path):
    field = loom.far_field(BLOCKS_UM[:3, :4], pattern_step_deg=10)
    pattern = field.pattern
    whole_um = np.hypot(np.abs(pattern.f_theta_um), np.abs(pattern.f_phi_um))
    np.testing.assert_allclose(whole_um, pattern.amplitude_um, atol=1e-5)
    cut_um = pattern.amplitude_um[:, pattern.phi_deg == 180].ravel()
    np.testing.assert_allclose(cut_um, field.amplitude_um[::10], atol=1e-4)
    assert type(field).model_validate_json(field.model_dump_json()).pattern.f_phi_um.imag.any()
    (cell,) = gdstk.read_gds(loom.save_gds(BLOCKS_UM[:3, :4], tmp_path / "a.gds")).top_level()
    assert len(cell.get_polygons(layer=1, datatype=0)) == 12


def test_single_precision_on_a_bound_stays_on_it(loom):
    radii_um = BLOCKS_UM.astype(np.float32)
    radii_um[0, :2] = 0.45, 1.1
    assert loom.compare_engines(radii_um, block=5).mare < 0.02


def test_an_own_model_answers_with_named_arrays(loom, own_model):
    target = {"TE": peak(150), "TM": peak(150) / 2}
    best = loom.design(target, model=own_model, top_k=1).candidates[0]
    again = loom.spectrum(best.design, model=own_model)
    assert (again.quantity, list(best.design)) == ("other", ["w", ODD_NAME])
    np.testing.assert_allclose(again.spectrum["TM"] - best.spectrum["TM"], 0, atol=1e-3)
    assert best.uncertainty["TE"].shape == again.axis.shape
    bands = [{"start": 600, "end": 700, "min": -99, "response": "TE"}]
    errors = {"w": {"absolute": 1}}
    made = loom.fabrication_yield(
        best.design, bands=bands, errors=errors, model=own_model, draws=100
    )
    assert made.share == 1
    assert (made.spread["p95"]["TM"] >= made.spread["p50"]["TM"]).all()


def test_own_elements_and_materials_make_problems(loom, tmp_path):
    table = tmp_path / "alpha.csv"
    table.write_text("radius (um),alpha_e,alpha_m\n0.4,0.6,0.1\n0.8,4.9,0.8\n1.2,16,3\n")
    problem = loom.upload_elements(
        table,
        time_convention="exp(-iwt)",
        pitch_um=3,
        wavelength_um=11,
        add_radiation_damping=True,
        blocks=np.array([2, 3]),
    )
    assert loom.problems.get(problem.id).blocks == (2, 3)

    table.write_text("wavelength (um),n,k\n10,3.2,0.5\n12,3.2,0.5\n")
    spheres = loom.problems.get("spheres-si")
    elements = {"kind": "spheres", "material": loom.read_material(table)}
    lossy = loom.define_problem(spheres, simulator=dict(spheres.simulator, elements=elements))
    field = loom.far_field([[1.0]], problem=lossy.id, cross_sections=True)
    assert field.cross_sections_um2.absorption > 0.1
    loom.problems.delete(lossy.id)
    assert lossy.id not in [each.id for each in loom.problems.list()]


def test_a_refusal_carries_the_services_message(loom, tmp_path):
    with pytest.raises(RefusedError, match=r"^top_kk: There is no such field") as refusal:
        loom.design(np.ones(101), top_kk=1)
    error = copy.copy(refusal.value)  # A pool of processes rebuilds it in the same way.
    assert (error.status_code, error.field, error.code) == (422, "top_kk", "unknown_field")
    with pytest.raises(RefusedError, match=r"^spectrum\[0\]: This is NaN"):
        loom.design(np.full(101, np.nan))
    (earlier := tmp_path / "model").write_text("kept")
    with pytest.raises(RefusedError, match="no model") as refusal:
        loom.models.download("model-000000000000", earlier)
    assert (refusal.value.status_code, earlier.read_text()) == (404, "kept")
    with Client(api_key="wrong") as stranger, pytest.raises(RefusedError, match="LIGHTLOOM_API"):
        stranger.models.list()


def test_a_warning_is_raised_at_the_callers_line_and_kept():
    with Client() as client, pytest.warns(ServiceWarning) as raised:
        (field,) = client.far_field_batch([{"geometry": [[0.8] * 9], "pattern_step_deg": 45}])
    assert [str(each.message) for each in raised] == field.warnings
    assert raised[0].filename == __file__


def test_lists_run_over_all_pages(loom, monkeypatch):
    ids = [each.id for each in loom.models.list()]
    monkeypatch.setattr(stored, "MAX_PAGE", 2)
    assert [each.id for each in loom.models.list()] == ids
    assert [each.id for each in loom.models.list(limit=3)] == ids[:3]


def test_an_open_file_is_sent_with_its_answers(loom):
    with (EXAMPLES / "sweep.csv").open("rb") as file:
        assert loom.preview(file).questions[0].startswith("quantity:")
        dataset = loom.upload(file, quantity="absorbance", bounds={"w": (90, 130)})
    assert dataset.name == "sweep.csv"
    assert loom.problems.get(dataset.problem).parameters[0].high == 130
    rows = np.loadtxt(EXAMPLES / "sweep.csv", delimiter=",", skiprows=1)
    np.testing.assert_allclose(loom.datasets.arrays(dataset.id)["spectra"], rows[:, 2:], 1e-6)


def test_a_busy_service_is_asked_again_with_the_whole_body(gate, tmp_path):
    told, (reader, writer) = [], os.pipe()
    os.write(writer, (EXAMPLES / "blocks.csv").read_bytes())
    os.close(writer)
    large_um = np.random.default_rng(0).random((400, 400))
    np.save(large := tmp_path / "large.npy", large_um)
    with Client(on_warning=told.append) as client, os.fdopen(reader, "rb") as pipe:
        for file, sizes_um in ((pipe, BLOCKS_UM), (large, large_um)):
            gate.refusals = [(429, 0), (503, 0)]
            np.testing.assert_array_equal(client.read_geometry(file), [sizes_um])
        gate.refusals = [(429, 0)]
        assert client.save_gds(DESIGN, tmp_path / "a.gds").stat().st_size > 100
    assert told == ["Waiting for the service, which says: It is full."] * 3


@pytest.mark.parametrize(("status", "seconds"), [(429, 61), (503, None), (500, 0)])
def test_a_request_is_not_repeated_too_late_or_without_a_promise(loom, gate, status, seconds):
    gate.refusals = [(status, seconds)]
    with pytest.raises(RefusedError, match="It is full") as refusal:
        loom.spectrum(DESIGN)
    assert refusal.value.status_code == status


def test_another_kind_of_server_is_named_as_such(loom, monkeypatch):
    monkeypatch.setattr(Connection, "send", lambda *_, **__: httpx.Response(200, html="<p>Hi"))
    with pytest.raises(UnreachableError, match="Check LIGHTLOOM_URL"):
        loom.spectrum(DESIGN)
