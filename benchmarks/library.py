"""Each route that reads a file or keeps something, beside the same work in a plain process."""

import io
import json
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import httpx
import numpy as np

from benchmarks.inputs import (
    ELEMENT_FORM,
    constants_csv,
    elements_csv,
    radii_csv,
    sweep_csv,
    target_csv,
)
from benchmarks.report import Row, median_ms
from lightloom.app.examples import GOLD_GRATING
from lightloom.catalog.datasets import read_shards
from lightloom.catalog.definitions import plan_definition
from lightloom.catalog.lookup import Catalog
from lightloom.catalog.model_file import write_model_file
from lightloom.catalog.models import upload_model
from lightloom.compute.plans import carry_out
from lightloom.design.designs import plan_design
from lightloom.exporting.figures.studies import draw_figure
from lightloom.importing.contract.element_files import ElementForm
from lightloom.importing.contract.files import MaterialAnswers
from lightloom.importing.contract.targets import TargetAnswers
from lightloom.importing.contract.uploads import DatasetForm
from lightloom.importing.elements import upload_elements
from lightloom.importing.previews import preview_files
from lightloom.importing.readers import Upload, read_geometry, read_optical_constants
from lightloom.importing.targets import request_from_file
from lightloom.importing.uploads import upload_dataset
from lightloom.problems.definitions import PeriodicDefinition
from lightloom.problems.material_pages import search_materials
from lightloom.settings import Settings
from lightloom.storage.store import Store
from tests.harness.service import connect, result_of, service, submit, upload

REPEATS, SWEEP_POINTS = 4, 100


class Case(NamedTuple):
    send: Callable[[], httpx.Response]
    compute: Callable[[], object]


def run() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as folder, service(Path(folder)) as api:
        store = Store(Settings(data_dir=Path(folder, "data")))
        with connect(api) as client:
            cases = _file_cases(client, store) | _stored_cases(client, store)
            for name, (make, sizes) in cases.items():
                yield Row(name.format(*sizes), " | ".join(_cell(make(size)) for size in sizes))


def _cell(case: Case) -> str:
    http_ms = median_ms(lambda _: case.send().raise_for_status(), range(REPEATS))
    return f"{http_ms:,.1f} ms; {median_ms(lambda _: case.compute(), range(REPEATS)):,.1f} ms"


Cases = dict[str, tuple[Callable[[Any], Case], tuple[object, object]]]


def _file_cases(client: httpx.Client, store: Store) -> Cases:
    def posted(
        path: str, content: bytes, read: Callable[[io.BytesIO], object], **form: Any
    ) -> Case:
        files = {"files" if path == "/v1/elements" else "file": ("a.csv", content)}
        send = partial(client.post, path, files=files, data=form)
        return Case(send, lambda: read(io.BytesIO(content)))

    def preview(runs: int) -> Case:
        def read(file: io.BytesIO) -> object:
            return preview_files(Catalog(store), [Upload("a.csv", file)], DatasetForm())

        return posted("/v1/files/preview", sweep_csv(SWEEP_POINTS, runs), read)

    def sweep(runs: int) -> Case:
        def read(file: io.BytesIO) -> object:
            return upload_dataset(Catalog(store), [Upload("a.csv", file)], DatasetForm())

        return posted("/v1/datasets", sweep_csv(SWEEP_POINTS, runs), read)

    def target(points: int) -> Case:
        request, catalog = json.dumps({"refine": "surrogate"}), Catalog(store)
        form = TargetAnswers(request=request)

        def design(file: io.BytesIO) -> object:
            asked = request_from_file(catalog, [Upload("a.csv", file)], form).request
            return carry_out([plan_design(catalog, asked)])

        content = target_csv(points, "absorptance", (400, 700))
        return posted("/v1/designs/file", content, design, request=request)

    def layout(side: int) -> Case:
        return posted("/v1/files/geometry", radii_csv(side), read_geometry)

    def constants(rows: int) -> Case:
        content = constants_csv(rows)

        def read(file: io.BytesIO) -> object:
            return read_optical_constants([Upload("a.csv", file)], MaterialAnswers())

        return posted("/v1/materials", content, read)

    def elements(count: int) -> Case:
        def read(file: io.BytesIO) -> object:
            return upload_elements(store, [Upload("a.csv", file)], ElementForm(**ELEMENT_FORM))

        return posted("/v1/elements", elements_csv(count), read, **ELEMENT_FORM)

    def model(name: str) -> Case:
        content = client.get(f"/v1/models/{name}/download").content
        return posted("/v1/models", content, lambda f: upload_model(Catalog(store), f.read()))

    return {
        "Preview {} and {:,} runs": (preview, (300, 3000)),
        "Upload {} and {:,} runs": (sweep, (300, 3000)),
        "Designs for a file of {} and {:,} points": (target, (300, 3000)),
        "Read a layout of {}² and {}²": (layout, (50, 160)),
        "Read {:,} and {:,} rows of n and k": (constants, (1000, 10_000)),
        "Upload {} and {} elements": (elements, (30, 300)),
        "Upload the models `{}` and `{}`": (model, ("spheres-si", "absorber")),
    }


def _stored_cases(client: httpx.Client, store: Store) -> Cases:
    catalog = Catalog(store)

    def grating(points: int) -> Case:
        body = GOLD_GRATING | {"axis": GOLD_GRATING["axis"] | {"points": points}}
        plan = plan_definition(catalog, PeriodicDefinition(**body))
        return Case(partial(client.post, "/v1/problems", json=body), partial(carry_out, [plan]))

    def materials(limit: int) -> Case:
        send = partial(client.get, "/v1/materials", params={"search": "o", "limit": limit})
        return Case(send, partial(search_materials, "o", None))

    def dataset(runs: int, kind: str) -> Case:
        made = upload(client, "a.csv", sweep_csv(SWEEP_POINTS, runs))
        send = partial(client.get, f"/v1/datasets/{made}/download", params={"format": kind})
        if kind == "npz":
            return Case(send, lambda: list(read_shards(catalog, made)))
        tables = (np.c_[each.designs, each.table] for each in read_shards(catalog, made))
        return Case(send, partial(np.savetxt, io.StringIO(), np.concatenate(list(tables))))

    def model(name: str) -> Case:
        found, send = catalog.model(name), partial(client.get, f"/v1/models/{name}/download")
        return Case(send, lambda: write_model_file(found.card, found.network.state_dict()))

    def models(count: int) -> Case:
        content = client.get("/v1/models/spheres-si/download").content
        for _ in range(count - catalog.model_cards(0, 1)[1]):
            upload_model(catalog, content)
        send = partial(client.get, "/v1/models", params={"limit": count})
        return Case(send, partial(store.artifacts.cards, "model", 0, count))

    def deletion(runs: int) -> Case:
        made = [upload(client, "a.csv", sweep_csv(SWEEP_POINTS, runs)) for _ in range(2 * REPEATS)]
        return Case(
            lambda: client.delete(f"/v1/datasets/{made.pop()}"),
            lambda: store.artifacts.delete("dataset", made.pop(), force=False),
        )

    def figure(samples: int) -> Case:
        kind = "similarity-study"
        result = result_of(client, submit(client, kind=kind, samples=samples))
        name, link = next(iter(result["figures"].items()))
        return Case(partial(client.get, link), partial(draw_figure, kind, result, name))

    return {
        "Define a grating of {} and {:,} points": (grating, (100, 1000)),
        "Find {} and {} materials": (materials, (50, 500)),
        "Download {:,} and {:,} runs as NPZ": (partial(dataset, kind="npz"), (1000, 10_000)),
        "Download {:,} and {:,} runs as CSV": (partial(dataset, kind="csv"), (1000, 10_000)),
        "Download the models `{}` and `{}`": (model, ("spheres-si", "absorber")),
        "List {} and {} models": (models, (50, 500)),
        "Delete {} and {:,} runs": (deletion, (300, 3000)),
        "A figure of a study of {} and {} samples": (figure, (20, 200)),
    }
