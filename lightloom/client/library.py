"""Add to what a service keeps: upload files, define problems, and start jobs."""

import weakref
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, Literal, Self
from urllib.parse import urlsplit

import numpy as np
from pydantic import BaseModel, RootModel

from lightloom.client.answers import (
    ArrayLayout,
    Index,
    Preview,
    Trained,
)
from lightloom.client.connection import Connection
from lightloom.client.encoding import FilePath, Source, Sources
from lightloom.client.errors import warn_caller
from lightloom.client.jobs import JobHandle, Jobs, start_job
from lightloom.client.lenses import Lens
from lightloom.client.local import private_service
from lightloom.client.stored import Datasets, Models, Problems, read_pages
from lightloom.importing.contract.element_files import ElementProblem
from lightloom.importing.contract.files import GeometryFile
from lightloom.problems.datasets import Dataset
from lightloom.problems.definitions import (
    ArrayDefinition,
    Definition,
    MaterialPage,
    PeriodicDefinition,
)
from lightloom.problems.materials import Material, MaterialTable
from lightloom.problems.requests import Page
from lightloom.problems.values import Floats

# An id, or a definition as a typed value or as a dict.
ProblemLike = str | BaseModel | Mapping[str, Any]

_read_trained = partial(Trained.model_validate, extra="ignore")


class Library:
    """The half of `Client` that deals with datasets, problems, models and jobs."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout_seconds: float | None = 600,
        busy_seconds: float = 60,
        progress: bool = True,
        on_warning: Callable[[str], None] = warn_caller,
    ) -> None:
        service = Connection(url, api_key, timeout_seconds, busy_seconds, progress, on_warning)
        self._service, self._owned = service, ExitStack()
        self.jobs, self.models = Jobs(service), Models(service)
        self.datasets, self.problems = Datasets(service), Problems(service)

    @classmethod
    def local(cls, data_dir: FilePath | None = None, *, workers: int = 1, **options: Any) -> Self:
        """Start a private service and return its client. Closing the client stops the service.

        So does the end of this program. With no `data_dir`, what the service stored is then
        deleted. Options are those of `Client`, such as `progress=False`.
        """
        with ExitStack() as stack:
            client = cls(*stack.enter_context(private_service(data_dir, workers)), **options)
            client._owned = stack.pop_all()
        # The connection outlives the client in a job's handle, which still needs the service.
        weakref.finalize(client._service, client._owned.close)
        return client

    def __repr__(self) -> str:
        return f"Client({self.url!r})"

    @property
    def url(self) -> str:
        return self._service.url

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._service.close()
        self._owned.close()

    def download(self, link: str, path: FilePath) -> Path:
        """Save a figure, a mask or a table that a job's result links to."""
        # Only the link's path is used, so that the API key goes to no other host.
        return self._service.download(urlsplit(link).path, path)

    def preview(self, file: Sources, **answers: Any) -> Preview:
        """Show how a file or a list of them would be read, and any open `questions`.

        Nothing is stored. Each question starts with the keyword that answers it, such as
        `quantity`, `axis_unit`, `conditions` or `encoding`. An answer outranks the file.
        """
        return self._service.upload(Preview, "/v1/files/preview", file, answers)

    def read_geometry(self, file: Source, **answers: Any) -> Floats:
        """Read an array's sizes, (C, N, M) in µm, from text, xlsx, NPY, NPZ or MAT."""
        found = self._service.upload(GeometryFile, "/v1/files/geometry", file, answers)
        return np.array(found.geometry)

    def upload(self, file: Sources, **options: Any) -> Dataset:
        """Store your own simulations: one or more exports, or a dict of arrays as in an NPZ.

        Options: the answers of `preview`, `name`, `bounds`, `constraints`, and either the
        `problem` that they are samples of or the dataset that this one `extends`.
        """
        dataset = self._service.upload(Dataset, "/v1/datasets", file, options)
        for each in dataset.dropped:
            self._service.warn(f"Dropped {each.count} of the runs. {each.reason}")
        return dataset

    def upload_elements(
        self,
        files: Sources,
        *,
        time_convention: Literal["exp(-iwt)", "exp(+jwt)"],
        pitch_um: float,
        **options: Any,
    ) -> ElementProblem:
        """Make an array problem from a table of polarizabilities, or from Touchstone files.

        Those also need `sizes_um`, `port_order` and `port_distances_um`, and may
        need `renormalized`.
        Options: `wavelength_um`, `normal_response`, `size_means`, `angle_deg`, `polarization`.
        """
        form = {"time_convention": time_convention, "pitch_um": pitch_um, **options}
        return self._service.upload(ElementProblem, "/v1/elements", files, form, "files")

    def define_problem(
        self, definition: Mapping[str, Any] | BaseModel, **changes: Any
    ) -> PeriodicDefinition | ArrayDefinition:
        """Store your own problem: a whole definition, or another problem with changes."""
        body = dict(definition) | changes
        problem = self._service.post(RootModel[Definition], "/v1/problems", body).root
        for message in problem.warnings:
            self._service.warn(message)
        return problem

    def read_material(self, file: Sources, **answers: Any) -> MaterialTable:
        """Read your own n and k, to use as a material. Options: `axis_unit`, `holds`."""
        return self._service.upload(MaterialTable, "/v1/materials", file, answers)

    def material_index(self, material: Material | Mapping[str, Any], **options: Any) -> Index:
        """Return a material's n and k as the solvers use them. Options: `axis`, `axis_unit`."""
        return self._service.post(Index, "/v1/materials/index", {"material": material, **options})

    def find_materials(self, search: str, wavelength_um: float | None = None) -> list[MaterialPage]:
        """Search refractiveindex.info by formula, common name or author."""
        query = {"search": search, "wavelength_um": wavelength_um}
        return read_pages(self._service, Page[MaterialPage], "/v1/materials", None, **query)

    def generate(self, problem: ProblemLike, samples: int, **options: Any) -> JobHandle[Dataset]:
        """Start to simulate a dataset.

        Options: `seed`, `accuracy` or `mesh_level`, and an array's `multipole_order`.
        """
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

    def metalens(
        self,
        problem: ProblemLike | None = None,
        *,
        wavelength_nm: float | Sequence[float],
        diameter_um: float,
        focal_um: float | None = None,
        **options: Any,
    ) -> JobHandle[Lens]:
        """Start to lay out and focus a lens, of a cell whose sizes are parameters.

        Options: `dataset` and `pitch_nm` for your own table of elements; `deflect_deg`, `charge`
        or `phase_map_deg` for another profile; `grid`, `min_size_nm`, `min_gap_nm`, `check`.
        """
        lens = {"wavelength_nm": wavelength_nm, "diameter_um": diameter_um, "focal_um": focal_um}
        request = {"kind": "metalens", "problem": problem, **lens, **options}
        return start_job(self._service, request, partial(Lens.model_validate, extra="ignore"))
