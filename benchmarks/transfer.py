"""The transfer-learning paper's studies, for both networks, as jobs of the real service.

They take hours on a CPU, so their data is kept in .benchmarks, and a second run goes on from it.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import httpx

from benchmarks.report import Row
from lightloom.studies.contract.similarity import SimilarityStudy
from lightloom.studies.contract.transfer import Estimate, TransferStudy
from tests.harness.service import connect, result_of, service

ROOT = Path(__file__).parents[1]
FOLDER, FIGURES = ROOT / ".benchmarks", ROOT / "docs" / "figures"
PAPER_SAMPLES = ("17,353", "13,691", "3\\*", "776", "924")
RESNET = {"architecture": "resnet", "network": {"stride": 2}, "recipe": {"epochs": 30}}
RESNET_STEPS = 200


def run() -> Iterator[Row]:
    with kept_service() as client:
        for name, (transfer_id, transfer) in transfer_studies(client).items():
            request = {"kind": "similarity-study", "transfer_study": transfer_id}
            similarity = SimilarityStudy(**finished(client, f"{name}-similarity", **request)[1])
            for figure, link in (transfer.figures | similarity.figures).items():
                if figure != "fig4a":
                    (FIGURES / f"{name}-{figure}.png").write_bytes(client.get(link).content)
            for (task, own), paper in zip(transfer.tasks.items(), PAPER_SAMPLES, strict=True):
                schemes = (own.transfer, own.scratch)
                cells = [
                    f"`{task}`",
                    *(" / ".join(f"{c.results[at].mean:.1%}" for c in schemes) for at in (0, -1)),
                    _text(own.error_ratio, ".2f"),
                    " / ".join(_text(each.samples_needed, ",.0f") for each in schemes),
                    _text(own.data_reduction, ".0%"),
                    paper,
                ]
                yield Row(name, " | ".join(cells))


@contextmanager
def kept_service() -> Iterator[httpx.Client]:
    FOLDER.mkdir(parents=True, exist_ok=True)
    with service(FOLDER, workers=2) as api, connect(api) as client:
        yield client


def transfer_studies(client: httpx.Client) -> dict[str, tuple[str, TransferStudy]]:
    base = trained(client, 10_000, "resnet")["model"]
    bases = {"physics": {}, "resnet": {"model": base, "recipe": {"steps": RESNET_STEPS}}}
    jobs = {
        name: finished(client, f"{name}-transfer", kind="transfer-study", seed=7, **settings)
        for name, settings in bases.items()
    }
    return {name: (job_id, TransferStudy(**result)) for name, (job_id, result) in jobs.items()}


def trained(client: httpx.Client, samples: int, network: str) -> dict[str, Any]:
    request = {"kind": "generate", "problem": "spheres-si", "samples": samples, "seed": 41}
    dataset = finished(client, f"data-{samples}", **request)[1]["dataset"]
    settings = RESNET if network == "resnet" else {}
    return finished(client, f"{network}-{samples}", kind="train", dataset=dataset, **settings)[1]


def finished(client: httpx.Client, key: str, **request: Any) -> tuple[str, dict[str, Any]]:
    """Return a job's id and result. Its key makes the service run it only once."""
    answer = client.post("/v1/jobs", json=request, headers={"Idempotency-Key": key})
    job_id = answer.raise_for_status().json()["id"]
    return job_id, result_of(client, job_id)


def _text(estimate: Estimate, style: str) -> str:
    if estimate.value is None:
        return "–"
    if estimate.extrapolated:
        return f"{float(f'{estimate.value:.2g}'):{style}}\\*"
    return f"{estimate.value:{style}}"
