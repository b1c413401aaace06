"""Spectrum to designs."""

from collections.abc import Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lightloom.domain.designs import Candidate, DesignRequest, Proposal
from lightloom.domain.errors import InvalidInputError
from lightloom.domain.values import Floats
from lightloom.search.descent import distinct
from lightloom.search.matching import correct_with_solver, match_on_surrogate, mean_squared_error
from lightloom.workflows.batches import Plan, Progress, answer_all, ignore_progress
from lightloom.workflows.catalog import Catalog
from lightloom.workflows.models import SpectralModel
from lightloom.workflows.simulators import simulator_for
from lightloom.workflows.spectra import describe_axis

SAME_DESIGN = 0.02  # 1 % of a range that is scaled to ±1.
FEWEST_SOLVED = 4  # The surrogate's best is not always the solver's.
EXTRA_STARTS = 8
WORST_POINT_TOLERANCES = 5
NO_COMPONENT = -1
# The requests computed at once, and the rough seconds that each takes.
_PACE = {"none": (1024, 1e-4), "surrogate": (128, 3e-3), "solver": (8, 0.1)}


class _Trials(NamedTuple):
    """Candidates of several targets, one to a row."""

    target: NDArray[np.intp]
    component: NDArray[np.intp]
    points: Floats

    def take(self, rows: NDArray[np.intp]) -> "_Trials":
        return _Trials(self.target[rows], self.component[rows], self.points[rows])

    def best(self, cost: Floats, most: Sequence[int]) -> NDArray[np.intp]:
        """Return the rows of each target's cheapest distinct candidates, cheapest first."""
        order = np.lexsort((cost, self.target))
        groups = np.split(order, np.searchsorted(self.target[order], np.arange(1, len(most))))
        return np.concatenate(
            [
                rows[distinct(self.points[rows], separation=SAME_DESIGN)[:limit]]
                for rows, limit in zip(groups, most, strict=True)
            ]
        )


def propose_designs(
    catalog: Catalog, requests: Sequence[DesignRequest], progress: Progress = ignore_progress
) -> list[Proposal]:
    """Return several designs for each target, best first."""
    return answer_all(requests, partial(plan_design, catalog), progress)


def plan_design(catalog: Catalog, request: DesignRequest) -> Plan[DesignRequest, Proposal]:
    """Check one request, and choose how to answer it."""
    model = catalog.spectral_model(request.model)
    problem = model.problem
    if len(request.spectrum) != len(problem.axis):
        raise InvalidInputError(
            f"There are {len(request.spectrum)} values. Give {len(problem.axis)}, one for each "
            f"point from {problem.axis[0]:g} to {problem.axis[-1]:g} {problem.axis_unit}.",
            "spectrum",
        )
    refine = request.refine or ("solver" if problem.simulator else "surrogate")
    if refine == "solver" and not problem.simulator:
        raise InvalidInputError(f"{problem.id} has no solver. Use `surrogate`.", "refine")
    return Plan(request, (model, refine), partial(_propose, model, refine), *_PACE[refine])


def _propose(
    model: SpectralModel,
    refine: Literal["none", "surrogate", "solver"],
    requests: Sequence[DesignRequest],
) -> list[Proposal]:
    targets, region = np.array([request.spectrum for request in requests]), model.region
    most = [request.top_k for request in requests]
    pi, mu, sigma = model.components(targets)
    target, component = np.indices(pi.shape).reshape(2, -1)
    trials = _Trials(target, component, mu[target, component].clip(-1, 1))
    filtered = np.zeros(len(requests), dtype=int)

    if refine == "none":
        is_feasible = region.obeys_constraints(trials.points)
        filtered = np.bincount(target[~is_feasible], minlength=len(requests))
        trials = trials.take(np.flatnonzero(is_feasible))
        trials = trials.take(trials.best(-pi[trials.target, trials.component], most))
        spectra = model.predict(trials.points)
    elif refine == "surrogate":
        trials = _descend(model, trials, targets, requests, most)
        spectra = model.predict(trials.points)
    else:
        trials = _descend(model, trials, targets, requests, [max(n, FEWEST_SOLVED) for n in most])
        trials, spectra = _correct(model, trials, targets, most)

    def named(values: Floats) -> dict[str, float]:
        return dict(zip(model.problem.names, values.tolist(), strict=True))

    mu, sigma = region.centre + mu * region.half_width, sigma * region.half_width
    errors = spectra - targets[trials.target]
    mses, max_errors = np.square(errors).mean(-1), np.abs(errors).max(-1)
    candidates: list[list[Candidate]] = [[] for _ in requests]
    for row, design in enumerate(region.unscale(trials.points)):
        origin = trials.target[row], trials.component[row]
        has_origin, tolerance = origin[1] != NO_COMPONENT, requests[origin[0]].tolerance
        worst = max(mses[row] ** 0.5, max_errors[row] / WORST_POINT_TOLERANCES)
        candidates[origin[0]].append(
            Candidate(
                pi=pi[origin] if has_origin else None,
                mu=named(mu[origin]) if has_origin else None,
                sigma=named(sigma[origin]) if has_origin else None,
                design=named(design),
                spectrum=spectra[row].tolist(),
                mse=mses[row],
                max_error=max_errors[row],
                checked_by="solver" if refine == "solver" else "surrogate",
                met=bool(worst <= tolerance),
            )
        )
    return [
        Proposal(
            candidates=found,
            filtered=int(dropped),
            warnings=_warnings(found),
            **describe_axis(model.problem, request.axis_unit),
        )
        for request, found, dropped in zip(requests, candidates, filtered, strict=True)
    ]


def _descend(
    model: SpectralModel,
    trials: _Trials,
    targets: Floats,
    requests: Sequence[DesignRequest],
    most: Sequence[int],
) -> _Trials:
    """Descend from each component. Where none gets close, also start from screened designs."""
    points, mse = match_on_surrogate(
        model.predict, targets[trials.target], trials.points, model.region
    )
    trials = trials._replace(points=points)
    tolerances = np.array([request.tolerance for request in requests])
    missed = np.flatnonzero(np.sqrt(mse.reshape(len(targets), -1).min(1)) > tolerances / 2)
    if len(missed):
        screened, spectra = model.screen
        distances = np.square(spectra).sum(1) - 2 * targets[missed] @ spectra.T
        nearest = distances.argpartition(EXTRA_STARTS)[:, :EXTRA_STARTS].ravel()
        target = missed.repeat(EXTRA_STARTS)
        points, more_mse = match_on_surrogate(
            model.predict, targets[target], screened[nearest], model.region
        )
        trials = _Trials(
            np.concatenate([trials.target, target]),
            np.concatenate([trials.component, np.full_like(target, NO_COMPONENT)]),
            np.concatenate([trials.points, points]),
        )
        mse = np.concatenate([mse, more_mse])
    return trials.take(trials.best(mse, most))


def _correct(
    model: SpectralModel, trials: _Trials, targets: Floats, most: Sequence[int]
) -> tuple[_Trials, Floats]:
    simulator, wanted = simulator_for(model.problem), targets[trials.target]
    points, spectra = correct_with_solver(
        model.predict,
        lambda points: simulator(model.region.unscale(points)),
        wanted,
        trials.points,
        model.region,
    )
    trials = trials._replace(points=points)
    rows = trials.best(mean_squared_error(spectra, wanted), most)
    return trials.take(rows), spectra[rows]


def _warnings(candidates: Sequence[Candidate]) -> list[str]:
    if not candidates:
        return ["Every component breaks a constraint. Set `refine` to search among valid designs."]
    if not any(candidate.met for candidate in candidates):
        return ["The target is not met. These are the nearest designs found within the bounds."]
    return []
