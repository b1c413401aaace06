"""Default training on a public dataset of few runs, by its authors' protocol."""

import io
import os
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np

from benchmarks.report import Row
from lightloom.problems.values import Floats
from tests.harness.service import fresh_service, result_of, submit, upload

PUBLISHED_PERCENT = {"A": 2.64, "B": 2.05, "C": 2.12}
SEEDS, SAMPLES = (42, 123, 777), 350


class _Trial(NamedTuple):
    job_id: str
    designs: list[dict[str, float]]
    spectra: dict[str, Floats]


def run() -> Iterator[Row]:
    folder = Path(os.environ["LIGHTLOOM_TEST_DATA"]) / "datasets" / "pbtl-mim"
    with fresh_service(workers=2) as client:
        trials = {
            family: [_start(client, folder / f"struct_{family}_500_redesign.npz", s) for s in SEEDS]
            for family in PUBLISHED_PERCENT
        }
        for family, published in PUBLISHED_PERCENT.items():
            errors, nearest, seconds = np.array([_score(client, each) for each in trials[family]]).T
            each = ", ".join(f"{error:.2f}" for error in errors)
            cells = f"**{errors.mean():.2f} %** ({each}) | {nearest.mean():.1f} %"
            yield Row(family, f"{published} % | {cells} | {seconds.max():.0f} s")


def _start(client: httpx.Client, path: Path, seed: int) -> _Trial:
    """Upload the training rows alone, and keep the test rows back."""
    arrays = dict(np.load(path, allow_pickle=False))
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
    form = {"axis_unit": "nm", "quantity": "absorbance", "bounds": {n: ends for n, *ends in ranges}}
    dataset = upload(client, "runs.npz", content.getvalue(), **form)
    return _Trial(
        submit(client, kind="train", dataset=dataset),
        [dict(zip(names, design, strict=True)) for design in designs[test].tolist()],
        {name[2:]: values[test] for name, values in spectra.items()},
    )


def _score(client: httpx.Client, trial: _Trial) -> tuple[float, float, float]:
    """Return the test error, the card's baseline, and the seconds of training."""
    trained = result_of(client, trial.job_id)
    job = client.get(f"/v1/jobs/{trial.job_id}").json()
    start, end = (datetime.fromisoformat(job[name]) for name in ("started_at", "finished_at"))
    requests = [{"model": trained["model"], "design": design} for design in trial.designs]
    answers = client.post("/v1/spectra/batch", json={"requests": requests}).raise_for_status()
    found = [each["spectrum"] for each in answers.json()["results"]]
    predicted = [[own[name] if name else own for own in found] for name in trial.spectra]
    error = float(np.abs(np.array(predicted) - list(trial.spectra.values())).mean())
    nearest = trained["scores"]["nearest_neighbour_mae"]
    return 100 * error, 100 * nearest, (end - start).total_seconds()
