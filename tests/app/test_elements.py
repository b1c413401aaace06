import io

import gdstk
import numpy as np
import pytest

from lightloom.arrays.elements.library import damped, damping_per_um3, tensors_of
from lightloom.arrays.elements.retrieval import lattice_constants_per_um3
from lightloom.problems.elements import Library
from lightloom.settings import Settings
from tests.arrays.test_elements import bars, diagonals
from tests.helpers import (
    answer,
    as_complex,
    mare,
    new_dataset,
    open_service,
    reference_cases,
    refusal,
    run_job,
)

CASES = {case["name"]: case for case in reference_cases("retrieval")}
RADII_UM = np.linspace(0.45, 1.1, 8)
SPHERES = diagonals(RADII_UM)
TABLE = {"time_convention": "exp(-iwt)", "pitch_um": 3, "wavelength_um": 11}
NETWORK = TABLE | {"port_order": "1x,1y,2x,2y", "port_distances_um": "0,0", "renormalized": False}
LAYOUT = np.random.default_rng(0).uniform(0.45, 1.1, (6, 7)).tolist()


def touchstone(s, wavelengths_um=(12, 11)):
    rows = [" ".join(f"{each.real:.17g} {each.imag:.17g}" for each in row) for row in s]
    blocks = [f"{299_792.458 / um:.12g} " + "\n".join(rows) for um in wavelengths_um]
    return "\n".join(["# GHz S RI R 50", *blocks, ""])


def sphere_matrix(alpha):
    """A lattice of isotropic dipoles reflects as a sheet of electric and magnetic current."""
    dressed = alpha[[0, 3]] / (1 - lattice_constants_per_um3(3, 11)[0] * alpha[[0, 3]])
    electric, magnetic = 1j * np.pi / (11 * 9) * dressed
    r, t = electric - magnetic, 1 + electric + magnetic
    return np.kron([[r, t], [t, r]], np.eye(2))


def table(columns):
    cells = zip(*columns.values(), strict=True)
    rows = [",".join(str(cell).strip("()") for cell in row) for row in cells]
    return {"alpha.csv": "\n".join([",".join(columns), *rows])}


def sphere_table(alpha=SPHERES):
    return table({"radius (um)": RADII_UM, "alpha_e": alpha[:, 0], "alpha_m": alpha[:, 3]})


def sphere_networks(gain=1, note=""):
    return {f"{n}.s4p": touchstone(gain * sphere_matrix(a)) + note for n, a in enumerate(SPHERES)}


def renormalized_networks():
    """Through the impedance matrix, which does not depend on the reference."""
    unit, matrices = np.eye(4), map(sphere_matrix, SPHERES)
    z_ohm = [376.73 * (unit + s) @ np.linalg.inv(unit - s) for s in matrices]
    s_50 = [(z - 50 * unit) @ np.linalg.inv(z + 50 * unit) for z in z_ohm]
    return {f"{n}.s4p": touchstone(s) for n, s in enumerate(s_50)}


SPHERE_FORM = NETWORK | {"sizes_um": RADII_UM.tolist(), "normal_response": "isotropic"}


def upload(client, files, status=201, **form):
    named = [("files", (name, io.BytesIO(text.encode()))) for name, text in files.items()]
    given = {name: value for name, value in form.items() if value is not None}
    response = client.post("/v1/elements", files=named, data=given)
    assert response.status_code == status, response.text
    return response.json()


def far_field(client, problem, geometry=LAYOUT):
    return answer(client, "/v1/far-fields", problem=problem, geometry=geometry)["amplitude_um"]


@pytest.mark.parametrize(
    ("files", "form"),
    [
        (sphere_table(), TABLE),
        (renormalized_networks(), SPHERE_FORM | {"renormalized": True}),
        (sphere_table(SPHERES.conj()), TABLE | {"time_convention": "e^{jωt}"}),
        (
            sphere_table(SPHERES / (1 + 1j * damping_per_um3(11) * SPHERES)),
            TABLE | {"add_radiation_damping": True},
        ),
        (
            table(
                {"R [nm]": 1000 * RADII_UM[::-1], "Wavelength (um)": [11] * 8, "note": ["ok"] * 8}
                | {
                    f"{part}(Alpha_{kind}_{axis * 2}) [m^3]": 1e-18 * of(SPHERES[::-1, at])
                    for kind, at in (("ee", 0), ("MM", 3))
                    for axis in "xyz"
                    for part, of in (("Re", np.real), ("Im", np.imag))
                }
            ),
            TABLE | {"wavelength_um": None},
        ),
        (sphere_networks(note="! Port Impedance" + " 376.73 0" * 4), SPHERE_FORM),
    ],
)
def test_uploaded_spheres_scatter_as_the_built_in_ones(client, files, form):
    problem = upload(client, files, **form)
    assert problem["warnings"] == []
    assert mare(far_field(client, problem["id"]), far_field(client, "spheres-si")) < 1e-3


def test_rotated_runs_in_any_port_order_give_the_whole_tensor(client):
    case, order, signs = CASES["general_nonreciprocal"], [2, 1, 3, 0], np.array([1, -1, 1, 1])
    delays = np.exp(2j * np.pi / 11 * np.array([7, 7, 9, 9]))
    written = [
        (np.outer(delays, delays) * as_complex(run["s_matrix"])).conj()[order][:, order]
        * np.outer(signs, signs)
        for run in case["runs"]
    ]
    problem = upload(
        client,
        {f"{n}.S4P": touchstone(s) for n, s in enumerate(2 * written)},
        **NETWORK
        | {
            "time_convention": "exp(+jwt)",
            "port_order": "2x, -1y, 2Y, 1x",
            "port_distances_um": "7 9",
        },
        sizes_um="0.5,0.5,0.5,0.6,0.6,0.6",
        rotations=["none", "x", "y"] * 2,
    )
    found, expected = tensors_of(Library(**problem["simulator"]["elements"])), case["alpha_um3"]
    np.testing.assert_allclose(found[0], as_complex(expected), rtol=0, atol=1e-8)


def test_a_library_of_two_sizes_serves_every_job(client, tmp_path):
    length, turn = (
        a.ravel() for a in np.meshgrid(np.linspace(0.5, 1.1, 4), np.linspace(0, 1.5, 9))
    )
    tensors = bars(length, turn)
    entries = {
        f"{'em'[i // 3]}{'em'[j // 3]}_{'xy'[i % 3]}{'xy'[j % 3]}": tensors[:, i, j]
        for i in (0, 1, 3, 4)
        for j in (0, 1, 3, 4)
    }
    files = table({"length (um)": length, "turn (rad)": turn} | entries)
    problem = upload(client, files, **TABLE, blocks="3,4", block=2)["id"]
    dataset = new_dataset(client, problem, samples=60, seed=1)
    trained = run_job(client, kind="train", dataset=dataset, recipe={"steps": 60})["result"]
    assert trained["scores"]["mare"] < 0.03
    designed = run_job(client, kind="array-design", problem=problem, steps=10, starts=1)["result"]
    assert np.shape(designed["geometry"]) == (2, 6, 8)
    assert designed["gain"] > 1.2
    (tmp_path / "mask.gds").write_bytes(client.get(designed["gds"]).content)
    assert len(gdstk.read_gds(tmp_path / "mask.gds").top_level()[0].references) == 48
    assert dataset in client.delete(f"/v1/problems/{problem}?force=true").json()["detail"]

    content = client.get(f"/v1/models/{trained['model']}/download").content
    with open_service(Settings(data_dir=tmp_path)) as other:
        assert other.post("/v1/models", files={"file": content}).status_code == 201
        geometry = designed["geometry"]
        assert far_field(other, problem, geometry) == far_field(client, problem, geometry)


def test_the_base_model_is_fine_tuned_on_uploaded_elements(client):
    static = np.zeros((8, 6, 6), complex)
    static[:, range(6), range(6)], static[:, 0, 4] = SPHERES.real, 0.1j * SPHERES.real[:, 0]
    tensors = damped(static + np.triu(static, 1).conj().mT, damping_per_um3(11))
    names = {"ee_xx": (0, 0), "ee_yy": (1, 1), "mm_yy": (4, 4), "em_xy": (0, 4), "me_yx": (4, 0)}
    files = table({"radius": RADII_UM} | {name: tensors[:, i, j] for name, (i, j) in names.items()})
    dataset = new_dataset(client, upload(client, files, **TABLE)["id"], samples=20)
    request = {
        "model": "spheres-si",
        "dataset": dataset,
        "recipe": {"steps": 30, "learning_rate": 1e-3},
    }
    job = run_job(client, kind="finetune", compare_scratch=False, **request)["result"]
    assert job["scores"]["mare"] < job["parent_scores"]["mare"]


@pytest.mark.parametrize(
    ("files", "form", "expected"),
    [
        (sphere_table(SPHERES.conj()), TABLE, "has gain. Its conjugate is passive"),
        (sphere_table(SPHERES.real), TABLE, "lacks radiation damping"),
        (sphere_table(), TABLE | {"time_convention": None}, "time_convention: This is missing"),
        (sphere_table(), TABLE | {"wavelength_um": None}, "wavelength_um: This is missing"),
        (sphere_table(), TABLE | {"pitch_um": 2, "size_means": "radius"}, "overlaps"),
        (table({"r": [1, 1], "alpha_e": [1j, 1j]}), TABLE, "each combination exactly once"),
        (table({"r": [1, 2], "alpha (C m^2/V)": [1, 2]}), TABLE, "names no entry"),
        ({"a.csv": "r,alpha_e\n1,2\n3,4\nr,alpha_m\n1,2\n3,4\n"}, TABLE, "holds 2 tables"),
        (
            sphere_networks(note="! Port Impedance377 0 377 0\n! 251.2 0 251.2 0"),
            SPHERE_FORM,
            "251.2 Ω",
        ),
        (renormalized_networks(), SPHERE_FORM | {"renormalized": None}, "Set `renormalized`"),
        (sphere_networks(gain=1.01), SPHERE_FORM, "files[0]: The element has gain"),
        (sphere_networks(), SPHERE_FORM | {"wavelength_um": 10}, "does not hold 10 µm"),
        (sphere_networks(), SPHERE_FORM | {"wavelength_um": None}, "Choose one"),
        (sphere_networks(), SPHERE_FORM | {"port_index": "1,1.5"}, "needs vacuum"),
        (sphere_networks(), SPHERE_FORM | {"port_order": "1x,1y,2x"}, "each once"),
        (sphere_networks(), SPHERE_FORM | {"port_distances_um": None}, "port_distances_um"),
        (sphere_networks(), SPHERE_FORM | {"normal_response": None}, "nothing along z"),
        (sphere_networks(), SPHERE_FORM | {"sizes_um": "1,2"}, "each of the 8 files"),
        (sphere_networks(), SPHERE_FORM | {"pitch_um": 12}, "pitch_um: It is 1.09 wavelengths"),
    ],
)
def test_bad_elements_are_refused_with_the_cause(client, files, form, expected):
    before = client.get("/v1/problems").json()["total"]
    assert expected in upload(client, files, 422, **form)["detail"]
    assert client.get("/v1/problems").json()["total"] == before


def test_a_forgotten_conjugation_is_pointed_out(client):
    form = SPHERE_FORM | {"time_convention": "exp(+jwt)"}
    assert "time_convention" in upload(client, sphere_networks(), **form)["warnings"][0]


def test_a_library_is_never_extrapolated(client):
    body = {"problem": upload(client, sphere_table(), **TABLE)["id"], "geometry": [[0, 1.2]]}
    assert "not 1.2, and is never extrapolated" in refusal(client, "/v1/far-fields", **body)
