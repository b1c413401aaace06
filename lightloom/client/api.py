"""One method for each thing that the service does."""

import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self, cast
from urllib.parse import urlsplit

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, RootModel

from lightloom.client.answers import (
    ArrayLayout,
    Comparison,
    FarField,
    Preview,
    Proposal,
    Spectrum,
    Trained,
    Yield,
)
from lightloom.client.connection import Connection
from lightloom.client.encoding import FilePath, Source, given
from lightloom.client.errors import warn_caller
from lightloom.client.jobs import JobHandle, Jobs, start_job
from lightloom.client.stored import Datasets, Models, Page, Problems, read_pages
from lightloom.domain.bands import Band
from lightloom.domain.datasets import Dataset
from lightloom.domain.definitions import (
    ArrayDefinition,
    Definition,
    GratingDefinition,
    MaterialPage,
)
from lightloom.domain.designs import Target
from lightloom.domain.element_files import ElementProblem
from lightloom.domain.files import Answers, GeometryFile
from lightloom.domain.problems import SpectralProblem
from lightloom.domain.requests import Results
from lightloom.domain.structures import MaterialTable
from lightloom.domain.suggestions import Suggestions
from lightloom.domain.values import Floats
from lightloom.formats.candidates_csv import candidates_csv, suggestions_csv

Bands = Sequence[Band | Mapping[str, Any]]
Design = Mapping[str, float]
Engine = Literal["auto", "solver", "surrogate"]
Requests = Iterable[Mapping[str, Any]]

DEFAULT_MODEL: str = Target.model_fields["model"].default
_FILE_FIELDS = {*Answers.model_fields, "curve", "response"}
_read_trained = partial(Trained.model_validate, extra="ignore")


class Client:
    """A lightloom service: at `url`, or LIGHTLOOM_URL, or http://127.0.0.1:8000.

    The key is `api_key` or LIGHTLOOM_API_KEY. Each of the service's warnings goes to `on_warning`,
    which by default issues a `ServiceWarning`. `progress=False` hides the progress bars.

    Every method passes further keywords on as fields of its request. The service checks them,
    and supplies the default of any that is None.
    """

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout_seconds: float | None = 600,
        progress: bool = True,
        on_warning: Callable[[str], None] = warn_caller,
    ) -> None:
        self._service = service = Connection(url, api_key, timeout_seconds, progress, on_warning)
        self.jobs, self.models = Jobs(service), Models(service)
        self.datasets, self.problems = Datasets(service), Problems(service)

    def __repr__(self) -> str:
        return f"Client({self._service.url!r})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._service.close()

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
        `problem`, `angle_deg`, `polarization`, `phi_deg`, `pitch_um`, `wavelength_um`, `substrate`.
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

    def download(self, link: str, path: FilePath) -> Path:
        """Save a figure or a mask that a job's result links to."""
        # Only the link's path is used, so that the API key goes to no other host.
        return self._service.download(urlsplit(link).path, path)

    def preview(self, file: Source, **answers: Any) -> Preview:
        """Show how a file would be read, and its open `questions`. Nothing is stored.

        Each question starts with the keyword that answers it, such as `quantity`, `axis_unit`,
        `scale` or `transmittance`. An answer outranks the file.
        """
        return self._service.upload(Preview, "/v1/files/preview", [file], answers)

    def read_geometry(self, file: Source) -> Floats:
        """Read an array's sizes, (C, N, M) in µm, from text, xlsx, NPY, NPZ or MAT."""
        return np.array(
            self._service.upload(GeometryFile, "/v1/files/geometry", [file], {}).geometry
        )

    def upload(self, file: Source, **options: Any) -> Dataset:
        """Store your own simulations: a solver's export, or a dict of arrays as in an NPZ.

        Options: the answers of `preview`, `name`, `bounds`, `constraints`, and either the
        `problem` that they are samples of or the dataset that this one `extends`.
        """
        dataset = self._service.upload(Dataset, "/v1/datasets", [file], options)
        for each in dataset.dropped:
            self._service.warn(f"Dropped {each.count} of the runs. {each.reason}")
        return dataset

    def upload_elements(
        self,
        files: Source | Sequence[Source],
        *,
        time_convention: Literal["exp(-iwt)", "exp(+jwt)"],
        pitch_um: float,
        **options: Any,
    ) -> ElementProblem:
        """Make an array problem from a table of polarizabilities, or from Touchstone files.

        Those also need `sizes_um`, `port_order` and `port_distances_um`.
        Options: `wavelength_um`, `normal_response`, `size_means`, `angle_deg`, `polarization`.
        """
        is_several = isinstance(files, Sequence) and not isinstance(files, str | os.PathLike)
        sources = cast(Sequence[Source], files if is_several else [files])
        form = {"time_convention": time_convention, "pitch_um": pitch_um, **options}
        return self._service.upload(ElementProblem, "/v1/elements", sources, form, "files")

    def define_problem(
        self, definition: Mapping[str, Any] | BaseModel, **changes: Any
    ) -> GratingDefinition | ArrayDefinition:
        """Store your own grating or array: a whole definition, or another problem with changes."""
        body = dict(definition) | changes
        problem = self._service.post(RootModel[Definition], "/v1/problems", body).root
        for message in problem.warnings:
            self._service.warn(message)
        return problem

    def read_material(self, file: Source, *, axis_unit: str | None = None) -> MaterialTable:
        """Read your own n and k, to use as a `material` in `define_problem`."""
        form = {"axis_unit": axis_unit}
        return self._service.upload(MaterialTable, "/v1/materials", [file], form)

    def find_materials(self, search: str, wavelength_um: float | None = None) -> list[MaterialPage]:
        """Search refractiveindex.info by formula, common name or author."""
        query = {"search": search, "wavelength_um": wavelength_um}
        return read_pages(self._service, Page[MaterialPage], "/v1/materials", None, **query)

    def generate(self, problem: str, samples: int, **options: Any) -> JobHandle[Dataset]:
        """Start to simulate a dataset. Options: `seed`, `multipole_order`."""
        request = {"kind": "generate", "problem": problem, "samples": samples, **options}
        return start_job(self._service, request, lambda made: self.datasets.get(made["dataset"]))

    def train(self, dataset: str, **options: Any) -> JobHandle[Trained]:
        """Start to train a model. Options: `recipe={"seconds": 60}`, `network`, `seed`."""
        request = {"kind": "train", "dataset": dataset, **options}
        return start_job(self._service, request, _read_trained)

    def finetune(self, model: str, dataset: str, **options: Any) -> JobHandle[Trained]:
        """Start to fine-tune a model, and to train from scratch for comparison.

        Options: `compare_scratch=False`, `recipe`, `components`, `seed`.
        """
        request = {"kind": "finetune", "model": model, "dataset": dataset, **options}
        return start_job(self._service, request, _read_trained)

    def design_array(self, **options: Any) -> JobHandle[ArrayLayout]:
        """Start to optimise a layout, as for `brighten=[{"theta_deg": 30}]`.

        Options: `darken`, `target_um`, `target_shape`, `model`, `elements`, `block`, `steps`.
        """
        read = partial(ArrayLayout.model_validate, extra="ignore")
        return start_job(self._service, {"kind": "array-design", **options}, read)


def _asked_of(model: str | None, proposal: Proposal) -> Proposal:
    return proposal.model_copy(update={"model": model or DEFAULT_MODEL})


def _batch(requests: Requests) -> dict[str, Any]:
    return {"requests": [given(each) for each in requests]}
