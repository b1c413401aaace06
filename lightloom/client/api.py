"""The client, and its questions to models and solvers."""

import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic_core import from_json

from lightloom.client import optimising
from lightloom.client.answers import Comparison, FarField, Proposal, Spectrum, Suggestions, Yield
from lightloom.client.connection import Answer
from lightloom.client.encoding import FilePath, Sources, as_json, given
from lightloom.client.errors import RefusedError
from lightloom.client.jobs import solve_in_job
from lightloom.client.library import Library, ProblemLike
from lightloom.client.optimising import Optimised, Simulate, Spectra
from lightloom.design.contract import bands as specifications
from lightloom.design.contract.bands import Band
from lightloom.design.contract.designs import ROUTE_SECONDS
from lightloom.exporting.candidates_csv import suggestions_csv
from lightloom.importing.contract.targets import FileTarget, TargetAnswers
from lightloom.problems.errors import NeedsJobError
from lightloom.problems.json_input import read_json
from lightloom.problems.parameters import Parameter
from lightloom.problems.requests import Results

Bands = Sequence[Band | Mapping[str, Any]]
Design = Mapping[str, float]
Engine = Literal["auto", "solver", "surrogate"]
Requests = Iterable[Mapping[str, Any]]

_FILE_FIELDS = TargetAnswers.model_fields.keys() - {"request"}


class Client(Library):
    """A lightloom service: at `url`, or LIGHTLOOM_URL, or http://127.0.0.1:8000.

    `Client.local()` starts a private one instead. The key is `api_key` or LIGHTLOOM_API_KEY. Each
    of the service's warnings goes to `on_warning`, which by default issues a `ServiceWarning`.
    `progress=False` hides the progress bars. A request that a busy service turns away is sent again
    for up to `busy_seconds`. One that is too long for its route runs as a job, and is waited for.

    Every method passes further keywords on as fields of its request. The service checks them,
    and supplies the default of any that is None.
    """

    def design(
        self,
        spectrum: Spectra | None = None,
        *,
        axis: ArrayLike | None = None,
        bands: Bands | None = None,
        problem: ProblemLike | None = None,
        model: str | None = None,
        bounds: Mapping[str, tuple[float, float]] | None = None,
        grid: float | Design | None = None,
        start: Design | Sequence[Design] | None = None,
        seconds: float | None = None,
        **options: Any,
    ) -> Proposal:
        """Propose designs for a spectrum, bands or `resonances`, best first.

        Give a `problem` to search on the solver alone, or a `model`, by default `absorber`.
        `spectrum` is on `axis`, by default the problem's. With named responses it is a dict.
        With no `seconds`, a search that runs out of the route's time goes on as a job.
        Options: `top_k`, `axis_unit`, `weights`, `tolerance`, `refine`, `measurement={}` to fit
        a measured curve, and fabrication `errors` with `rank_by="yield"`.
        """
        target = {"spectrum": spectrum, "axis": axis, "bands": bands}
        search = {"bounds": bounds, "grid": grid, "start": start, "seconds": seconds}
        body = given({**target, "problem": problem, "model": model, **search, **options})
        if isinstance(seconds, int | float) and seconds > ROUTE_SECONDS:
            found = solve_in_job(self._service, Proposal, "designs", body)
        else:
            found = self._compute(Proposal, "designs", body, may_go_on=seconds is None)
        return found.model_copy(update={"request": body})

    def design_from_file(self, file: Sources, **options: Any) -> Proposal:
        """Propose designs for the spectrum in a solver's or a spectrometer's file.

        Options are those of `design`, the answers of `preview`, and `curve` to choose one of many.
        `axis_unit` is of the file, of any bands and of the answer.
        """
        form = {name: options.pop(name) for name in _FILE_FIELDS & options.keys()}
        form["request"] = given({"axis_unit": form.get("axis_unit"), **options})
        target = self._service.upload(FileTarget, "/v1/files/target", file, form)
        found = self.design(**target.request.model_dump(mode="json", exclude_unset=True))
        return found.model_copy(update={"warnings": target.warnings + found.warnings})

    def spectrum(
        self,
        design: Design | None = None,
        *,
        problem: ProblemLike | None = None,
        model: str | None = None,
        engine: Engine | None = None,
        **options: Any,
    ) -> Spectrum:
        """Compute a design's spectrum. A problem with no parameters needs no design.

        Options: `axis`, `axis_unit`, `accuracy`, `bands` to judge it by, `resonances=True`, and
        `fields={"at": 850}` for the fields in a cross-section at that point of the axis.
        """
        body = {"design": design, "problem": problem, "model": model, "engine": engine, **options}
        return self._compute(Spectrum, "spectra", body)

    def far_field(
        self,
        geometry: ArrayLike,
        *,
        block: int | None = None,
        model: str | None = None,
        engine: Engine | None = None,
        **options: Any,
    ) -> FarField:
        """Compute the far field of sizes in µm, (N, M) or (C, N, M), with columns along +x.

        Each entry is `block` × `block` equal elements. Options: `pattern=True` for all directions,
        `resolve_beams=True` for a cut as fine as a wide array needs, `problem`, `angle_deg`,
        `polarization`, `phi_deg`, `pitch_um`, `wavelength_um`, `substrate`.
        """
        body = {"geometry": geometry, "block": block, "model": model, "engine": engine, **options}
        return self._compute(FarField, "far-fields", body)

    def compare_engines(
        self, geometry: ArrayLike, *, pattern: bool = False, **options: Any
    ) -> Comparison:
        """Ask the surrogate and the solver for one far field. Only the solver gives a `pattern`."""
        started, body = (
            time.perf_counter(),
            {"geometry": geometry, "engine": "surrogate", **options},
        )
        # Its error is about to be measured, so its warning of that error is not passed on.
        surrogate = self._service.post(FarField, "/v1/far-fields", body, warn=False)
        between = time.perf_counter()
        solver = self.far_field(geometry, engine="solver", pattern=pattern, **options)
        ended, is_lit = time.perf_counter(), solver.amplitude_um > 0
        return Comparison(
            surrogate=surrogate,
            solver=solver,
            surrogate_seconds=between - started,
            solver_seconds=ended - between,
            mare=np.abs(surrogate.amplitude_um[is_lit] / solver.amplitude_um[is_lit] - 1).mean(),
        )

    def design_batch(self, requests: Requests) -> list[Proposal]:
        """Answer many requests together. Each is a dict of the arguments of `design`."""
        batch = _batch(requests)
        found = self._compute(Results[Proposal], "designs/batch", batch).results
        pairs = zip(found, batch["requests"], strict=True)
        return [proposal.model_copy(update={"request": body}) for proposal, body in pairs]

    def spectrum_batch(self, requests: Requests) -> list[Spectrum]:
        """Answer many requests together. Each is a dict of the arguments of `spectrum`."""
        return self._compute(Results[Spectrum], "spectra/batch", _batch(requests)).results

    def far_field_batch(self, requests: Requests) -> list[FarField]:
        """Answer many requests together. Each is a dict of the arguments of `far_field`."""
        return self._compute(Results[FarField], "far-fields/batch", _batch(requests)).results

    def fabrication_yield(
        self, design: Design, *, bands: Bands, errors: Mapping[str, Design], **options: Any
    ) -> Yield:
        """Estimate the share of devices that meet the bands.

        `errors` are standard deviations: `{"w": {"absolute": 5}, "h1": {"relative": 0.03}}`.
        Options: `problem` or `model`, `axis_unit`, `draws`, `seed`, `engine`.
        """
        body = {"design": design, "bands": bands, "errors": errors, **options}
        found = self._compute(Yield, "yield", body)
        return found.model_copy(update={"bands": _as_value(specifications.Bands, bands)})

    def suggest(self, model: str, *, count: int | None = None, **target: Any) -> Suggestions:
        """Say which designs to simulate next: for a target as in `design`, or for the model."""
        body = {"model": model, "count": count, **target}
        return self._service.post(Suggestions, "/v1/suggestions", body)

    def optimise(
        self,
        simulate: Simulate,
        parameters: Mapping[str, tuple[float, float]] | Sequence[Parameter | Mapping[str, Any]],
        bands: Bands,
        budget: int,
        *,
        axis: ArrayLike | None = None,
        file: FilePath | None = None,
        **options: Any,
    ) -> Optimised:
        """Meet bands with your own solver, in at most `budget` simulations. It runs in Python.

        `simulate` takes a design as a dict, and returns its spectrum on `axis`, or a dict of named
        spectra. With no `axis`, it returns (axis, spectrum). It returns None if it fails.
        Each run is added to `file`, from which the same call resumes.
        Options: `constraints`, `grid`, `seed`, and the `margin` at which to stop, by default 0.
        """
        if isinstance(parameters, Mapping):
            parameters = [
                {"name": name, "low": low, "high": high} for name, (low, high) in parameters.items()
            ]
        fields = given({"parameters": parameters, "bands": bands, "budget": budget, **options})
        task: optimising.Task = _as_value(optimising.Task, fields)
        return optimising.optimise(simulate, task, axis, file, self._service.progress)

    def save_gds(self, layout: Design | ArrayLike, path: FilePath, **options: Any) -> Path:
        """Save the mask of a design, or of an array's geometry.

        Options: `model` or `problem`, `tone`, a design's `size_um`, an array's `block`.
        """
        field = "design" if isinstance(layout, Mapping) else "geometry"
        return self._service.download("/v1/layouts", path, {field: layout, **options})

    def save_csv(self, answer: Proposal | Suggestions, path: FilePath) -> Path:
        """Save candidates with their spectra, or suggestions, as the service's CSV with units."""
        if isinstance(answer, Proposal):
            body = {"proposal": answer, **answer.source}
            return self._service.download("/v1/designs/csv", path, body)
        (target := Path(path).expanduser()).write_text(suggestions_csv(answer), "utf-8", newline="")
        return target

    def _compute(
        self, kind: type[Answer], route: str, body: Mapping[str, Any], *, may_go_on: bool = False
    ) -> Answer:
        """Ask the route, and then a job if the route cannot finish the work."""
        try:
            answer = self._service.post(kind, f"/v1/{route}", body, warn=False)
        except RefusedError as refusal:
            if refusal.code != NeedsJobError.code:
                raise
        else:
            if not (may_go_on and isinstance(answer, Proposal) and _was_cut_short(answer)):
                return self._service.told(answer)
            body = {**body, "start": [each.design for each in answer.candidates]}
        return solve_in_job(self._service, kind, route, body)


def _was_cut_short(proposal: Proposal) -> bool:
    return proposal.stopped == "time" and not any(each.met for each in proposal.candidates)


def _as_value(kind: type[Answer] | Any, content: Any) -> Answer:
    """Check typed values, dicts and numpy's numbers as the service would."""
    return read_json(kind, from_json(as_json(content)))


def _batch(requests: Requests) -> dict[str, Any]:
    return {"requests": [given(each) for each in requests]}
