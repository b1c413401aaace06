"""The mixture paper's experiment, run as a job of the real service."""

import statistics
from collections.abc import Iterator
from pathlib import Path

from benchmarks.report import Row
from lightloom.studies.contract.components import ComponentStudy
from tests.harness.service import fresh_service, result_of, submit

FIGURES = Path(__file__).parents[1] / "docs" / "figures"
SHOWN = ("fig5", "fig9", "fig11")
PAPER_MINUTES = {"plain": 31, "AE": 28, "TL1": 6, "AE+TL1": 10, "TL2": 6, "AE+TL2": 10}


def run() -> Iterator[Row]:
    with fresh_service(workers=2) as client:
        study = ComponentStudy(
            **result_of(client, submit(client, kind="component-study", repeats=5))
        )
        FIGURES.mkdir(exist_ok=True)
        for name in SHOWN:
            (FIGURES / f"{name}.png").write_bytes(client.get(study.figures[name]).content)
    for variant, seconds in study.seconds.items():
        sweeps = [each for each in study.sweeps if each.variant == variant]
        tests = [each.losses[-1].test for each in sweeps]
        errors = [
            statistics.mean(getattr(each, name)[1] for each in sweeps)
            for name in ("heaviest_mse", "best_of_four_mse")
        ]
        yield Row(
            variant,
            f"{PAPER_MINUTES[variant]} min | {seconds:.0f} s | "
            f"{seconds / study.seconds['plain']:.2f} | "
            f"{statistics.mean(tests):.2f} ± {statistics.stdev(tests):.2f} | "
            f"{', '.join(f'{each:.2f}' for each in tests)} | {errors[0]:.1e} | {errors[1]:.1e}",
        )
