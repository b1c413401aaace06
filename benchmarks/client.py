"""Each client call and each command, beside the bare HTTP requests that it makes."""

import io
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, redirect_stderr, redirect_stdout, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import httpx
import numpy as np

from benchmarks.inputs import (
    ELEMENT_FORM,
    SWEEP_NM,
    block_radii_um,
    constants_csv,
    elements_csv,
    peaks,
    radii_csv,
    sweep_csv,
    target_csv,
)
from benchmarks.report import Row
from lightloom.cli.main import main
from lightloom.client import Client
from lightloom.problems.values import Floats
from tests.harness.service import COMMAND, fresh_service

SECONDS_PER_CELL = 0.3
# Points in a spectrum, runs in a sweep, elements along a side, and items in a list.
SIZES = ((100, 100, 50, 50), (1000, 1000, 160, 500))
NETWORK = {"members": 2, "member_widths": [32], "surrogate_widths": [32], "mixture_widths": [32]}
COMMANDS = (
    "--help",
    "spectrum w=150 h=60 --model MODEL",
    "spectrum w=150 h=60 --model MODEL --plot a.png",
    "design target.csv --model MODEL",
    "design target.csv --model MODEL --plot a.png",
    "far-field radii.csv",
    "far-field radii.csv --set pattern_step_deg=2 --json --plot a.png",
    "upload sweep.csv --preview",
    "datasets DATASET --download a.npz",
    "models MODEL",
    "jobs --limit ITEMS",
    # These come last, since their jobs take the cores.
    "generate absorber ITEMS --no-wait",
    "train DATASET --epochs 1 --no-wait",
    "finetune MODEL DATASET --epochs 1 --no-wait",
)


class Inputs(NamedTuple):
    """What the service holds at one size. The folder has the files to send."""

    folder: Path
    dataset: str
    model: str
    target: Floats
    radii_um: Floats
    items: int


def prepare(client: Client, folder: Path, points: int, runs: int, side: int, items: int) -> Inputs:
    files = {
        "sweep": sweep_csv(points, runs),
        "target": target_csv(points),
        "radii": radii_csv(side),
        "nk": constants_csv(10 * points),
        "elements": elements_csv(points // 4),
    }
    folder.mkdir(exist_ok=True)
    for name, content in files.items():
        (folder / f"{name}.csv").write_bytes(content)
    dataset = client.upload(folder / "sweep.csv").id
    model = client.train(dataset, network=NETWORK, recipe={"steps": 20}).wait().model
    for _ in range(items - len(client.jobs.list())):
        client.generate("absorber", 1).cancel()
    target = peaks(np.linspace(*SWEEP_NM, points))
    return Inputs(folder, dataset, model, target, block_radii_um(side), items)


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, fresh_service() as bare:
        with Client(str(bare.base_url), progress=False, on_warning=lambda _: None) as client:
            sizes = [prepare(client, Path(folder, str(each[0])), *each) for each in SIZES]
            yield from _rows(bare, [_calls(client, inputs) for inputs in sizes])
        yield from _rows(bare, [_commands(str(bare.base_url), inputs) for inputs in sizes])


Action = Callable[[], object]
Actions = dict[str, tuple[Action, Action]]  # What is timed, and what shows its requests.


def _calls(client: Client, inputs: Inputs) -> Actions:
    folder, dataset, model, target, radii_um, items = inputs
    design, errors = {"w": 150, "h": 60}, {"w": {"absolute": 1}}
    bands = [{"start": 650, "end": 750, "min": 0.1}]
    blocks_um, array = radii_um[:50:5, :50:5], client.problems.get("spheres-si")
    proposal = client.design(target, model=model, top_k=items // 10)
    model_file = client.models.download(model, folder / "a.safetensors")

    def many(**request: Any) -> list[dict[str, Any]]:
        return [request] * (items // 5)

    calls: dict[str, Action] = {
        "spectrum": partial(client.spectrum, design, model=model),
        "spectrum_batch": partial(client.spectrum_batch, many(design=design, model=model)),
        "design": partial(client.design, target, model=model, refine="none"),
        "design_batch": partial(
            client.design_batch, many(spectrum=target, model=model, refine="none")
        ),
        "save_csv": partial(client.save_csv, proposal, folder / "a.csv"),
        "suggest": partial(client.suggest, model, count=items // 5),
        "design_from_file": partial(client.design_from_file, folder / "target.csv", model=model),
        "fabrication_yield": partial(
            client.fabrication_yield, design, bands=bands, errors=errors, model=model, draws=1000
        ),
        "far_field": partial(client.far_field, radii_um),
        "far_field(float32)": partial(client.far_field, radii_um.astype(np.float32)),
        "far_field(pattern=True)": partial(client.far_field, radii_um, pattern=True),
        "far_field_batch": partial(client.far_field_batch, many(geometry=blocks_um, block=5)),
        "compare_engines": partial(client.compare_engines, blocks_um, block=5),
        "read_geometry": partial(client.read_geometry, folder / "radii.csv"),
        "save_gds": partial(client.save_gds, radii_um, folder / "a.gds"),
        "preview": partial(client.preview, folder / "sweep.csv"),
        "upload": partial(client.upload, folder / "sweep.csv"),
        "upload_elements": partial(client.upload_elements, folder / "elements.csv", **ELEMENT_FORM),
        "read_material": partial(client.read_material, folder / "nk.csv"),
        "find_materials": partial(client.find_materials, "gold" if items < 100 else "Si"),
        "define_problem": partial(client.define_problem, array, block=len(radii_um) // 10),
        "datasets.download": partial(client.datasets.download, dataset, folder / "a.csv"),
        "datasets.arrays": partial(client.datasets.arrays, dataset),
        "models.get": partial(client.models.get, model),
        "models.download": partial(client.models.download, model, model_file),
        "models.upload": partial(client.models.upload, model_file),
        "jobs.list": partial(client.jobs.list, items),
    }
    return {name: (call, call) for name, call in calls.items()}


def _commands(url: str, inputs: Inputs) -> Actions:
    names = {"MODEL": inputs.model, "DATASET": inputs.dataset, "ITEMS": str(inputs.items)}

    def in_this_process(words: list[str]) -> None:
        out = io.StringIO()
        with chdir(inputs.folder), redirect_stdout(out), redirect_stderr(out), suppress(SystemExit):
            main(words)

    def both(line: str) -> tuple[Action, Action]:
        words = [*(names.get(word, word) for word in line.split()), "--url", url]
        options: Any = {"cwd": inputs.folder, "capture_output": True, "check": True}
        whole = partial(subprocess.run, [COMMAND, *words], **options)
        return whole, partial(in_this_process, words)

    return {f"lightloom {line}": both(line) for line in COMMANDS}


def _rows(bare: httpx.Client, sizes: list[Actions]) -> Iterator[Row]:
    for name in sizes[0]:
        yield Row(f"`{name}`", " | ".join(_cell(bare, *actions[name]) for actions in sizes))


def _cell(bare: httpx.Client, timed: Action, recorded: Action) -> str:
    """Alternate the two, so that a change in the machine's speed falls on both."""
    requests = _requests_of(recorded)
    own_ms: list[float] = []
    bare_ms: list[float] = []
    while sum(own_ms + bare_ms) < 1000 * SECONDS_PER_CELL:
        started = time.perf_counter()
        timed()
        between = time.perf_counter()
        for request in requests:
            bare.send(request).raise_for_status()
        own_ms.append(1000 * (between - started))
        bare_ms.append(1000 * (time.perf_counter() - between))
    return f"{statistics.median(own_ms):,.1f} ({statistics.median(bare_ms):,.1f})"


def _requests_of(action: Action) -> list[httpx.Request]:
    """Run it once, which also warms the service, and keep its requests as ready bytes."""
    requests, send = [], httpx.Client.send

    def record(client: httpx.Client, request: httpx.Request, **options: Any) -> httpx.Response:
        request.read()
        requests.append(request)
        request.headers.pop("Idempotency-Key", None)  # Or a replay would skip the work.
        return send(client, request, **options)

    with patch.object(httpx.Client, "send", record):
        action()
    return requests
