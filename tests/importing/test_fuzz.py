"""However a file is damaged, it is read soundly or refused.

LIGHTLOOM_FUZZ_ROUNDS=100 searches a hundred times as long.
"""

import os
import random

import numpy as np
import pytest

from lightloom.settings import Settings
from tests.app.test_elements import SPHERE_FORM, TABLE, sphere_networks, sphere_table
from tests.helpers import open_service
from tests.importing.helpers import as_file, npz, unzipped, zipped
from tests.importing.mutations import mutated
from tests.importing.test_layouts import LAYOUTS, lines
from tests.importing.test_optical_constants import YAML
from tests.importing.test_quantities import JASCO, PERKINELMER, TWO_PORT

ROUNDS = int(os.getenv("LIGHTLOOM_FUZZ_ROUNDS", "1"))
ANSWERS = [
    {},
    {"quantity": "absorbance", "axis_unit": "nm", "transmittance": 0},
    {"quantity": "other", "axis_column": "1", "columns": "2"},
    {"holds": "reflectance", "scale": "dB", "parameters": "w", "axis_start": 1, "axis_stop": 2},
    {"quantity": "all", "conditions": "w", "axis_start": 532, "axis_unit": "deg"},
    {"quantity": "reflection_phase", "phase_unit": "rad", "time_convention": "+j"},
]
RANDOM = np.random.default_rng(0).uniform(0.5, 1, (6, 10, 10))
GRID, AXIS_NM = RANDOM[0, :3, :4], [400, 500, 600]
SWEEP = npz(params=RANDOM[:, 0, :2], names=["w", "p"], wl_nm=AXIS_NM, A=RANDOM[:, 1, :3])
PAIRS = npz(geometry=RANDOM, amplitude=RANDOM[:, 0], theta_deg=np.arange(10.0))
LABELLED = "pol,w,nm,A\n" + lines(
    (name, w, x, w * x / 4000) for name in ("TE", "TM") for w in range(1, 6) for x in AXIS_NM
)


def layouts(*words):
    return [("a", content) for name, content in LAYOUTS.items() if name.startswith(words)]


TEXTS = [*layouts("wide", "long", "COMSOL", "CST", "HFSS"), ("a", JASCO), ("a", PERKINELMER)]
TEXTS += [("a", "w,D (nm),T,phase (rad)\n" + lines(GRID)), ("a", "theta,R\n0,0.1\n9,0.2\n")]
PARTS = zipped({"params.csv": lines(GRID[:, :2]), "R.csv": lines(GRID), "nm.txt": "1\n2\n3\n4\n"})
NETWORK = "a.s4p", sphere_networks()["0.s4p"]
PREVIEW = "files/preview"
# Each reader's route, files, forms and tries. MAT files and workbooks each take a process.
READERS = {
    "text": (PREVIEW, [*TEXTS, ("a", LABELLED)], ANSWERS, 20),
    "Touchstone": (PREVIEW, [("a.s2p", TWO_PORT), NETWORK], [{}], 6),
    "NPZ": (PREVIEW, [*layouts("NPZ"), ("a", PAIRS)], ANSWERS, 10),
    "zip": (PREVIEW, layouts("zip, by name", "zip, without", "zip of"), ANSWERS[:2], 6),
    "parts": (PREVIEW, [("a", PARTS)], ANSWERS, 6),
    "workbook": (PREVIEW, layouts("xlsx"), [{}], 2),
    "MAT": (PREVIEW, layouts("MAT"), [{}], 1),
    "sweep": ("datasets", [("a", SWEEP), ("a", PAIRS), ("a", LABELLED)], [{}], 6),
    "dataset's NPZ": ("datasets", "npz", [{}, {"bounds": '{"w": [0, 1]}'}], 6),
    "dataset's CSV": ("datasets", "csv", [{"quantity": "absorbance"}], 5),
    "model": ("models", "model", [{}], 2),
    "geometry": (
        "files/geometry",
        [("a", lines(GRID)), ("a.npz", npz(a=GRID)), ("a.npy", unzipped(npz(a=GRID))["a.npy"])],
        [{}],
        6,
    ),
    "n and k": (
        "materials",
        [("a.yml", YAML % ("nk", "1 3", "2 4")), ("a", "wl,n\n.4,1\n.6,2\n\nwl,k\n.2,2\n.8,5\n")],
        [{}],
        6,
    ),
    "polarizabilities": ("elements", list(sphere_table().items()), [TABLE], 6),
    "elements": (
        "elements",
        [NETWORK],
        [SPHERE_FORM | {"sizes_um": "1,2"}],
        8,
    ),
}


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """Its own, since some damaged files are stored."""
    with open_service(Settings(data_dir=tmp_path_factory.mktemp("fuzz"))) as client:
        yield client


def downloads(service, kind):
    if kind == "model":
        paths = [f"models/{name}/download" for name in ("absorber", "spheres-si")]
    else:
        stored = [service.post("/v1/datasets", files={"file": each}) for each in (SWEEP, PAIRS)]
        paths = [f"datasets/{each.json()['id']}/download?format={kind}" for each in stored]
    return [("a", service.get(f"/v1/{path}").raise_for_status().content) for path in paths]


def damaged_uploads(service, reader, seeds):
    route, files, forms, _ = READERS[reader]
    files = downloads(service, files) if isinstance(files, str) else files
    for rng in map(random.Random, seeds):
        name, whole = rng.choice(files)
        content = as_file(whole).getvalue()
        for _ in range(rng.choice([1, 1, 2, 4])):
            content = mutated(content, rng)
        sent = [("files" if route == "elements" else "file", (name, content))]
        sent += [("files", (name, whole))] * (reader == "elements")
        yield {"url": f"/v1/{route}", "files": sent, "data": rng.choice(forms)}


def check(response):
    assert response.status_code in (200, 201, 422), response.text
    assert len(response.text) < 3000 or response.is_success
    for curve in response.json().get("curves", ()):
        assert len(curve["axis"]) == len(curve["values"]) > 0
        assert curve["axis"] == sorted(curve["axis"])


@pytest.mark.parametrize("reader", READERS)
def test_a_damaged_file_is_read_soundly_or_refused(service, reader):
    for upload in damaged_uploads(service, reader, range(ROUNDS * READERS[reader][-1])):
        check(service.post(**upload))
