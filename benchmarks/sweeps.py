"""Default training on a public dataset of few runs, by its authors' protocol."""

import io
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import httpx
import numpy as np

from benchmarks.report import Row
from benchmarks.service import connect, result_of, service, submit, upload
from lightloom.domain.values import Floats

PUBLISHED_PERCENT = {"A": 2.64, "B": 2.05, "C": 2.12}
SEEDS, SAMPLES = (42, 123, 777), 350


def run() -> Iterator[Row]:
    folder = Path(os.environ["LIGHTLOOM_TEST_DATA"]) / "datasets" / "pbtl-mim"
    with (
        tempfile.TemporaryDirectory() as scratch,
        service(Path(scratch)) as api,
        connect(api) as client,
    ):
        for family, published in PUBLISHED_PERCENT.items():
            arrays = dict(np.load(folder / f"struct_{family}_500_redesign.npz", allow_pickle=False))
            errors, nearest, seconds = zip(*(_score(client, arrays, s) for s in SEEDS), strict=True)
            each = ", ".join(f"{error:.2f}" for error in errors)
            cells = f"**{np.mean(errors):.2f} %** ({each}) | {np.mean(nearest):.1f} %"
            yield Row(family, f"{published} % | {cells} | {max(seconds):.0f} s")


def _score(
    client: httpx.Client, arrays: dict[str, Floats], seed: int
) -> tuple[float, float, float]:
    """Return the test error, the card's baseline, and the seconds of training."""
    suffixes = [""] if "A" in arrays else ["_TE", "_TM"]
    kept = np.flatnonzero(np.all([arrays[f"reliable{each}"].all(1) for each in suffixes], 0))
    order = kept[np.random.default_rng(42).permutation(len(kept))]
    test, pool = order[-50:], order[:-100]
    known = pool[np.random.default_rng(seed).permutation(len(pool))[:SAMPLES]]
    spectra = {f"A{each}": arrays[f"A{each}"].clip(0, 1) for each in suffixes}
    names, designs, content = arrays["param_names"].tolist(), arrays["params"], io.BytesIO()
    rows = {name: values[known] for name, values in (spectra | {"params": designs}).items()}
    np.savez(content, param_names=names, wavelengths=arrays["wavelengths"], **rows)
    # The ranges of the whole family, since a surrogate refuses a design beyond its bounds.
    ranges = zip(names, designs.min(0).tolist(), designs.max(0).tolist(), strict=True)
    bounds = {name: ends for name, *ends in ranges}
    dataset = upload(client, "runs.npz", content.getvalue(), axis_unit="nm", bounds=bounds)

    started = time.perf_counter()
    trained = result_of(client, submit(client, kind="train", dataset=dataset))
    seconds = time.perf_counter() - started
    requests = [
        {"model": trained["model"], "design": dict(zip(names, design, strict=True))}
        for design in designs[test].tolist()
    ]
    answers = client.post("/v1/spectra/batch", json={"requests": requests}).raise_for_status()
    found = [each["spectrum"] for each in answers.json()["results"]]
    predicted = [[own[each[1:]] if each else own for own in found] for each in suffixes]
    error = np.abs(np.array(predicted) - [values[test] for values in spectra.values()]).mean()
    return 100 * float(error), 100 * trained["scores"]["nearest_neighbour_mae"], seconds
