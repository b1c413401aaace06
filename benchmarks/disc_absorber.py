"""The shipped model of a cell: its designs, and fine-tuning it to crosses against scratch."""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks.report import Row
from lightloom.catalog.lookup import Catalog
from lightloom.compute.plans import carry_out
from lightloom.design.contract.designs import DesignRequest
from lightloom.design.designs import plan_design
from lightloom.learning.architectures import choose_architecture
from lightloom.learning.generation import generate
from lightloom.learning.splits import Splits
from lightloom.learning.training import parent_scores, train
from lightloom.models.cards import ModelCard
from lightloom.problems.builtin import DISC_ABSORBER
from lightloom.problems.definitions import PeriodicDefinition
from lightloom.problems.problems import SpectralProblem
from tests.design.targets import empty_catalog

SEED, TARGETS = 31, 6
TESTED, VALIDATED, SIZES = 8, 2, (8, 20)


def run() -> Iterator[Row]:
    with empty_catalog() as catalog:
        yield from _designs(catalog)
        yield from _crosses(catalog)


def _designs(catalog: Catalog) -> Iterator[Row]:
    samples = generate(DISC_ABSORBER, range(TARGETS), seed=SEED).samples
    model = catalog.spectral_model(DISC_ABSORBER.id)
    errors = np.abs(model.estimate(samples.designs, model.axis).values - samples.responses)
    yield Row(
        f"`disc-absorber` against the solver, {TARGETS} new designs",
        f"mean error {errors.mean():.1e}, largest {errors.max():.1e}",
    )
    found, seconds = [], []
    for target in samples.table:
        started = time.perf_counter()
        request = DesignRequest(model=DISC_ABSORBER.id, spectrum=target.tolist())
        (proposal,) = carry_out([plan_design(catalog, request)])
        seconds.append(time.perf_counter() - started)
        found.append(proposal.candidates[0].mse)
    yield Row(
        "Designs for their spectra, confirmed by the solver",
        f"median MSE {np.median(found):.1e}, in a median of {np.median(seconds):.1f} s",
    )


def _crosses(catalog: Catalog) -> Iterator[Row]:
    """Every size has the same test rows, and both trainings have the same rows and steps."""
    problem, parent = _cross_absorber(), catalog.model(DISC_ABSORBER.id)
    samples = generate(problem, range(TESTED + max(SIZES)), seed=SEED).samples
    for size in SIZES:
        rows = np.arange(TESTED + size)
        splits = Splits(samples.take(rows), np.split(rows, [TESTED, TESTED + VALIDATED]))
        card = ModelCard(
            id="crosses",
            problem=problem,
            architecture=choose_architecture(problem, len(rows), None, {}),
            seed=SEED,
            dataset="crosses",
            dataset_seed=SEED,
            samples=len(rows),
        )
        unchanged = parent_scores(card, splits, parent)["surrogate_mae"]
        tuned, scratch = (
            train(card, splits, start, only_to_score=True).card.scores["surrogate_mae"]
            for start in (parent, None)
        )
        yield Row(
            f"Crosses, learnt from {size} samples: mean error on {TESTED} others",
            f"fine-tuned {tuned:.1e}, from scratch {scratch:.1e}, unchanged {unchanged:.1e}",
        )


def _cross_absorber() -> SpectralProblem:
    """The discs become crosses of the same width, with arms three tenths as wide."""
    fields = DISC_ABSORBER.model_dump(mode="json")
    fields["simulator"]["layers"][0] |= {"shape": "cross", "arm_nm": "0.3 * d"}
    return PeriodicDefinition(**fields | {"description": "Gold crosses."}).as_problem()
