"""The client, and its questions to models and solvers."""

import time
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from lightloom.client.answers import (
    Comparison,
    FarField,
    Proposal,
    Spectrum,
    Yield,
)
from lightloom.client.encoding import FilePath, Source, given
from lightloom.client.library import Library
from lightloom.design.contract.bands import Band
from lightloom.design.contract.designs import Target
from lightloom.design.contract.suggestions import Suggestions
from lightloom.exporting.candidates_csv import candidates_csv, suggestions_csv
from lightloom.importing.contract.files import Answers
from lightloom.problems.problems import SpectralProblem
from lightloom.problems.requests import Results

Bands = Sequence[Band | Mapping[str, Any]]
Design = Mapping[str, float]
Engine = Literal["auto", "solver", "surrogate"]
Requests = Iterable[Mapping[str, Any]]

DEFAULT_MODEL: str = Target.model_fields["model"].default
_FILE_FIELDS = {*Answers.model_fields, "curve", "response"}


class Client(Library):
    """A lightloom service: at `url`, or LIGHTLOOM_URL, or http://127.0.0.1:8000.

    The key is `api_key` or LIGHTLOOM_API_KEY. Each of the service's warnings goes to `on_warning`,
    which by default issues a `ServiceWarning`. `progress=False` hides the progress bars. A request
    that a busy service turns away is sent again for up to `busy_seconds`.

    Every method passes further keywords on as fields of its request. The service checks them,
    and supplies the default of any that is None.
    """

    def design(
        self,
        spectrum: ArrayLike | Mapping[str, ArrayLike] | None = None,
        *,
        axis: ArrayLike | None = None,
        bands: Bands | None = None,
        model: str = DEFAULT_MODEL,
        bounds: Mapping[str, tuple[float, float]] | None = None,
        grid: float | Design | None = None,
        **options: Any,
    ) -> Proposal:
        """Propose designs for a spectrum, for bands, or for both, best first.

        `spectrum` is on `axis`, by default the model's. With several responses it is a dict.
        Options: `top_k`, `axis_unit`, `weights`, `tolerance`, `refine`, `measurement={}` to fit
        a measured curve, and fabrication `errors` with `rank_by="yield"`.
        """
        target = {"spectrum": spectrum, "axis": axis, "bands": bands, "model": model}
        body = {**target, "bounds": bounds, "grid": grid, **options}
        return _asked_of(model, self._service.post(Proposal, "/v1/designs", body))

    def design_from_file(
        self, file: Source, *, model: str = DEFAULT_MODEL, **options: Any
    ) -> Proposal:
        """Propose designs for the spectrum in a solver's or a spectrometer's file.

        Options are those of `design`, the answers of `preview`, and `curve` to choose one of many.
        `axis_unit` is of the file, of any bands and of the answer.
        """
        form = {name: options.pop(name) for name in _FILE_FIELDS & options.keys()}
        form["request"] = given({"model": model, "axis_unit": form.get("axis_unit"), **options})
        return _asked_of(model, self._service.upload(Proposal, "/v1/designs/file", [file], form))

    def spectrum(
        self,
        design: Design,
        *,
        model: str | None = None,
        engine: Engine | None = None,
        **options: Any,
    ) -> Spectrum:
        """Compute a design's spectrum. Options: `accuracy`, `axis_unit`, `problem`."""
        body = {"design": design, "model": model, "engine": engine, **options}
        return self._service.post(Spectrum, "/v1/spectra", body)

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
        return self._service.post(FarField, "/v1/far-fields", body)

    def compare_engines(
        self, geometry: ArrayLike, *, pattern: bool = False, **options: Any
    ) -> Comparison:
        """Ask the surrogate and the solver for one far field. Only the solver gives a `pattern`."""
        started = time.perf_counter()
        surrogate = self.far_field(geometry, engine="surrogate", **options)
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
        bodies = list(requests)
        found = self._service.post(Results[Proposal], "/v1/designs/batch", _batch(bodies)).results
        return list(map(_asked_of, [body.get("model") for body in bodies], found))

    def spectrum_batch(self, requests: Requests) -> list[Spectrum]:
        """Answer many requests together. Each is a dict of the arguments of `spectrum`."""
        return self._service.post(Results[Spectrum], "/v1/spectra/batch", _batch(requests)).results

    def far_field_batch(self, requests: Requests) -> list[FarField]:
        """Answer many requests together. Each is a dict of the arguments of `far_field`."""
        path = "/v1/far-fields/batch"
        return self._service.post(Results[FarField], path, _batch(requests)).results

    def fabrication_yield(
        self, design: Design, *, bands: Bands, errors: Mapping[str, Design], **options: Any
    ) -> Yield:
        """Estimate the share of devices that meet the bands.

        `errors` are standard deviations: `{"w": {"absolute": 5}, "h1": {"relative": 0.03}}`.
        Options: `model`, `axis_unit`, `draws`, `seed`, `engine`.
        """
        body = {"design": design, "bands": bands, "errors": errors, **options}
        return self._service.post(Yield, "/v1/yield", body)

    def suggest(self, model: str, *, count: int | None = None, **target: Any) -> Suggestions:
        """Say which designs to simulate next: for a target as in `design`, or for the model."""
        body = {"model": model, "count": count, **target}
        return self._service.post(Suggestions, "/v1/suggestions", body)

    def save_gds(self, layout: Design | ArrayLike, path: FilePath, **options: Any) -> Path:
        """Save the mask of a grating's design or of an array's geometry.

        Options: `model` or `problem`, `tone`, a grating's `size_um`, an array's `block`.
        """
        field = "design" if isinstance(layout, Mapping) else "geometry"
        return self._service.download("/v1/layouts", path, {field: layout, **options})

    def save_csv(self, answer: Proposal | Suggestions, path: FilePath) -> Path:
        """Save candidates with their spectra, or suggestions, as the service's CSV with units."""
        if isinstance(answer, Suggestions):
            text = suggestions_csv(answer)
        else:
            problem = self.models.get(answer.model).problem
            text = candidates_csv(cast(SpectralProblem, problem), answer)
        (target := Path(path).expanduser()).write_text(text, "utf-8", newline="")
        return target


def _asked_of(model: str | None, proposal: Proposal) -> Proposal:
    return proposal.model_copy(update={"model": model or DEFAULT_MODEL})


def _batch(requests: Requests) -> dict[str, Any]:
    return {"requests": [given(each) for each in requests]}
