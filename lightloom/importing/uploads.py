"""Store an uploaded file as a dataset, with its problem. A refusal leaves nothing behind."""

import zlib
from collections.abc import Iterable
from typing import IO, Any

import numpy as np

from lightloom.catalog.datasets import dataset_artifact, load_samples, store_shard
from lightloom.catalog.lookup import Catalog
from lightloom.catalog.problems import as_defined, problem_artifacts
from lightloom.importing.contract.uploads import DatasetForm
from lightloom.importing.derivation import derive_samples
from lightloom.importing.exports import export_shards, is_export, read_export
from lightloom.importing.patterns import conform_patterns, derive_patterns
from lightloom.importing.readers import read_upload
from lightloom.importing.sweeps import conform_samples, in_terms_of, joined, sweep_of
from lightloom.problems.datasets import FEWEST_SAMPLES, Dataset, Samples
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.problems import ArrayProblem, Problem, SpectralProblem
from lightloom.problems.sweeps import Dropped, Patterns, Sweep
from lightloom.storage.artifacts import new_id

SHARD_ROWS = 1024


def upload_dataset(catalog: Catalog, file: IO[bytes], filename: str, form: DatasetForm) -> Dataset:
    base = catalog.dataset(form.extends) if form.extends else None
    known = catalog.problem(form.problem) if form.problem else None
    known = catalog.problem_of(base) if base else known
    name = form.name or filename[:200]
    runs: Sweep | Patterns | Samples
    if is_export(file):
        with located("file"):
            exported, problem = read_export(file)
            shards = export_shards(file, problem, SHARD_ROWS)
            if not (base or form.bounds or form.constraints) and form.problem in (None, problem.id):
                facts = dict(exported) | {"name": form.name or exported.name, "extends": None}
                return _store(catalog, problem, shards, facts)
            runs = _runs_of(Samples.join(list(shards)), known)
    elif isinstance(known, SpectralProblem):  # The problem says which quantity is wanted.
        answers = form.model_copy(update={"quantity": form.quantity or known.quantity})
        runs = read_upload(file, filename, answers)
    else:
        runs = read_upload(file, filename, form)
    earlier = load_samples(catalog, base.id, lambda: None) if base else None
    if isinstance(runs, Sweep) and not isinstance(known, ArrayProblem):
        samples, facts = _spectra(runs, form, known, earlier)
    elif not isinstance(runs, Sweep) and not isinstance(known, SpectralProblem):
        with located("file"):
            samples, facts = _patterns(runs, form, known, earlier)
    else:
        raise InvalidInputError("The file is of the other family. Leave out `problem`.", "file")
    with located("file"):
        samples.check()
    if len(samples) < (fewest := FEWEST_SAMPLES[samples.problem.family]):
        facts["warnings"] = [*facts["warnings"], f"Training needs {fewest} runs. Extend it first."]
    # The same rows get the same split, on every instance.
    facts |= {"name": name, "extends": form.extends, "seed": zlib.crc32(samples.designs.tobytes())}
    facts |= {"multipole_order": base.multipole_order, "seed": base.seed} if base else {}
    parts = (samples.take(slice(at, at + SHARD_ROWS)) for at in range(0, len(samples), SHARD_ROWS))
    return _store(catalog, samples.problem, parts, facts)


def _spectra(
    sweep: Sweep, form: DatasetForm, known: SpectralProblem | None, earlier: Samples | None
) -> tuple[Samples, dict[str, Any]]:
    if known is None:
        samples, sweep = derive_samples(sweep, form)
    elif earlier is None:
        samples, sweep = conform_samples(sweep, known)
    else:
        whole = joined(sweep_of(earlier, known), in_terms_of(known, sweep))
        if known.simulator and (form.bounds or form.constraints):
            raise InvalidInputError("Its problem has its own bounds and constraints.", "extends")
        # A derived problem grows to hold what is new. A defined one stays as it is.
        samples, sweep = (
            conform_samples(whole, known)
            if known.simulator
            else derive_samples(whole, form, earlier)
        )
    return samples, {"dropped": sweep.dropped, "warnings": sweep.warnings}


def _patterns(
    runs: Patterns | Samples, form: DatasetForm, known: ArrayProblem | None, earlier: Samples | None
) -> tuple[Samples, dict[str, Any]]:
    if form.bounds or form.constraints:
        raise InvalidInputError("An array takes no `bounds` or `constraints`. Remove them.")
    facts: dict[str, Any] = {"dropped": [], "warnings": []}
    if isinstance(runs, Patterns):
        samples, scale, warnings = (
            conform_patterns(runs, known) if known else (derive_patterns(runs), None, [])
        )
        facts = {"dropped": runs.dropped, "warnings": runs.warnings + warnings}
        facts["amplitude_scale"] = scale
    else:
        samples = runs
    samples = Samples.join([earlier, samples]) if earlier else samples
    first = np.unique(samples.designs.astype(np.float32), axis=0, return_index=True)[1]
    if repeats := len(samples) - len(first):
        facts["dropped"].append(Dropped(reason="It repeats an earlier run.", count=repeats))
    return samples.take(np.sort(first)), facts


def _runs_of(samples: Samples, known: Problem | None) -> Sweep | Patterns | Samples:
    """An array's samples of the very same problem need no conversion, and keep their dipoles."""
    if isinstance(problem := samples.problem, SpectralProblem):
        return sweep_of(samples, problem)
    if problem == known:
        return samples
    geometry = samples.designs.repeat(problem.block, -1).repeat(problem.block, -2)
    lost = ["It is of another problem or multipole order, so its dipoles are left out."]
    amplitude, angles = samples.responses.astype(np.float64), np.array(problem.angles_deg)
    return Patterns(geometry, amplitude, angles, warnings=lost * (samples.dipoles_um3 is not None))


def _store(
    catalog: Catalog, problem: Problem, shards: Iterable[Samples], facts: dict[str, Any]
) -> Dataset:
    definition, paths, rows = problem_artifacts(as_defined(problem)), [], 0
    with catalog.store.artifacts.upload_folder() as folder:
        for shard in shards:
            paths.append(store_shard(catalog, folder, shard))
            rows += len(shard)
        if not rows:
            raise InvalidInputError("It has no rows. Send a file from /v1/datasets/{id}/download.")
        own = {
            "id": new_id("dataset"),
            "problem": problem.id,
            "samples": rows,
            "origin": "uploaded",
        }
        dataset = Dataset(**facts | own)
        catalog.store.artifacts.add([*definition, dataset_artifact(dataset, paths)], folder)
    return dataset
