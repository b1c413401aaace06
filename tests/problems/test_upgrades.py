import pytest

from lightloom.catalog.problems import as_defined
from lightloom.models.cards import substrate_warnings
from lightloom.problems.builtin import SPHERES_SI
from lightloom.problems.problems import StoredProblem
from lightloom.problems.values import read_stored


def stored_by_version_1(thickness_nm, **findings):
    layers = [{"shape": "film", "material": {"n": 1.5, "k": 0.0}, "thickness_nm": thickness_nm}]
    simulator = {"period_nm": 300, "width_nm": "w", "layers": layers, "substrate": {"n": 1}}
    problem = {
        "id": "problem-0123456789ab",
        "family": "spectral",
        "parameters": [{"name": "w", "unit": "nm", "low": 1, "high": 2}],
        "axis": [500, 600],
        "axis_unit": "nm",
        "quantity": "reflectance",
        "simulator": simulator | {"polarization": "TE", **findings},
    }
    return read_stored(StoredProblem, {"format_version": 1, "problem": problem}).problem


def test_a_thick_film_stays_coherent():
    assert stored_by_version_1(1e6).simulator.stack[0].coherent is True
    assert stored_by_version_1(100).simulator.stack[0].coherent is None


def test_an_id_that_held_a_mesh_is_kept_and_its_downloads_are_accepted():
    problem = stored_by_version_1(100, mesh_level=2, is_mesh_proven=False, unconverged=[500])
    assert problem.id == "problem-0123456789ab"
    assert as_defined(problem) == problem
    assert problem.same_as == stored_by_version_1(100).same_as


@pytest.mark.parametrize(("k", "is_changed"), [(0, False), (1e-4, True), (1, False)])
def test_an_array_s_model_says_if_the_substrate_s_depth_changes_it(k, is_changed):
    substrate = {"material": {"n": 1.5, "k": k}, "height_um": 1.2}
    problem = SPHERES_SI.changed(simulator=SPHERES_SI.simulator.changed(substrate=substrate))
    assert bool(substrate_warnings(problem)) is is_changed
