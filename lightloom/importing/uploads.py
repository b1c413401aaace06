"""Make a dataset of uploaded files, and store it. A refusal leaves nothing behind."""

import zlib
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lightloom.catalog.datasets import dataset_artifact, load_samples, store_shard
from lightloom.catalog.lookup import Catalog
from lightloom.catalog.problems import as_defined, problem_artifacts
from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.importing.contract.files import Answers, Wanted
from lightloom.importing.contract.uploads import DatasetForm
from lightloom.importing.derivation import derive_samples
from lightloom.importing.exports import (
    export_curves,
    export_patterns,
    export_shards,
    is_export,
    read_export,
)
from lightloom.importing.patterns import conform_patterns, derive_patterns
from lightloom.importing.readers import Findings, Reading, Upload, survey_curves, survey_uploads
from lightloom.importing.sweeps import (
    conform_samples,
    in_terms_of,
    joined,
    sweep_of,
    without_repeats,
)
from lightloom.problems.datasets import FEWEST_SAMPLES, Dataset, Samples
from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.problems import ArrayProblem, Problem, SpectralProblem
from lightloom.problems.sweeps import Dropped, Patterns, Sweep
from lightloom.storage.artifacts import new_id

SHARD_ROWS = 1024


class Draft(NamedTuple):
    """A dataset before it is stored. `runs` show its rows, with what was dropped and noted."""

    samples: Samples
    runs: Sweep | Patterns
    amplitude_scale: float | None = None


def upload_dataset(
    catalog: Catalog, uploads: Sequence[Upload], form: DatasetForm, dataset_id: str | None = None
) -> Dataset:
    own = {"id": dataset_id or new_id("dataset"), "origin": "uploaded", "extends": form.extends}
    with located("file"):
        if export := unchanged_export(uploads, form):
            exported, problem = export
            shards = export_shards(uploads[0].file, problem, SHARD_ROWS)
            facts = dict(exported) | own | {"name": form.name or exported.name}
            return _store(catalog, problem, shards, facts)
    reading, *others = survey(uploads, form, target_of(catalog, form))
    reading.check_settled()
    if others:
        raise InvalidInputError(
            f"It has {len(others) + 1} spectra with no parameters. Add a table of them, such as "
            "`params.csv`. To design for one spectrum, send it to /v1/designs/file.",
            "file",
        )
    samples, runs, scale = draft_dataset(catalog, uploads, reading.runs, form)
    # The same rows get the same split, on every instance.
    facts = own | {"seed": zlib.crc32(samples.designs.tobytes()), "amplitude_scale": scale}
    facts |= {"dropped": runs.dropped, "warnings": runs.warnings}
    facts["name"] = form.name or uploads[0].name[:200]
    if form.extends and (base := catalog.dataset(form.extends)):
        facts |= {"multipole_order": base.multipole_order, "seed": base.seed}
    parts = (samples.take(slice(at, at + SHARD_ROWS)) for at in range(0, len(samples), SHARD_ROWS))
    return _store(catalog, samples.problem, parts, facts)


def target_of(catalog: Catalog, form: DatasetForm) -> Problem | None:
    """Return the problem that the runs are to be of."""
    if form.extends:
        return catalog.problem_of(catalog.dataset(form.extends))
    return catalog.problem(form.problem) if form.problem else None


def unchanged_export(
    uploads: Sequence[Upload], form: DatasetForm
) -> tuple[Dataset, Problem] | None:
    """Return what a download is of, if the form leaves it as it is, and so with its solver."""
    if len(uploads) > 1 or not is_export(uploads[0].file):
        return None
    exported, problem = read_export(uploads[0].file)
    same: dict[str, Any] = {"problem": problem.id, "name": form.name, "encoding": form.encoding}
    if isinstance(problem, SpectralProblem):
        same |= {"quantity": problem.quantity, "holds": problem.quantity}
        same |= {"axis_unit": problem.axis_unit}
    said = {name: getattr(form, name) for name in DatasetForm.model_fields}
    is_same = all(value in (None, (), same.get(name)) for name, value in said.items())
    return (exported, problem) if is_same else None


def survey(
    uploads: Sequence[Upload], answers: Answers, known: Problem | None, wanted: Wanted | None = None
) -> list[Reading]:
    """Read any files. A `known` problem says what to read, unless something else is `wanted`."""
    if isinstance(known, SpectralProblem) and not answers.quantity and not wanted:
        answers = answers.model_copy(
            update={"quantity": "all" if known.quantities else known.quantity}
        )
    if len(uploads) == 1 and is_export(uploads[0].file):
        samples = exported_samples(uploads[0])
        if isinstance(problem := samples.problem, ArrayProblem):
            return [Reading(export_patterns(samples, problem), {})]
        readings = survey_curves(export_curves(samples, problem), Findings(answers), wanted)
    else:
        readings = survey_uploads(uploads, answers, wanted)
    if isinstance(sweep := readings[0].runs, Sweep) and sweep.names:
        with suppress(InvalidInputError):  # Only a dataset needs its runs to differ.
            readings[0] = replace(readings[0], runs=without_repeats(sweep))
    return readings


def exported_samples(upload: Upload) -> Samples:
    with located("file"):
        problem = read_export(upload.file)[1]
        return Samples.join(list(export_shards(upload.file, problem, SHARD_ROWS)))


def draft_dataset(
    catalog: Catalog, uploads: Sequence[Upload], runs: Sweep | Patterns, form: DatasetForm
) -> Draft:
    """Return the dataset that some runs give. A preview shows it, and an upload stores it."""
    known = target_of(catalog, form)
    earlier = load_samples(catalog, form.extends, stop_if_cancelled) if form.extends else None
    if isinstance(runs, Sweep) and not isinstance(known, ArrayProblem):
        draft = _spectra(runs, form, known, earlier)
    elif isinstance(runs, Patterns) and not isinstance(known, SpectralProblem):
        # Samples of the very same problem need no conversion, and keep their dipoles.
        is_same = is_export(uploads[0].file) and read_export(uploads[0].file)[1] == known
        with located("file"):
            draft = _patterns(
                exported_samples(uploads[0]) if is_same else runs, form, known, earlier
            )
    else:
        raise InvalidInputError("The file is of the other family. Leave out `problem`.", "file")
    with located("file"):
        draft.samples.check()
    if len(draft.samples) < (fewest := FEWEST_SAMPLES[draft.samples.problem.family]):
        draft.runs.warnings.append(f"Training needs {fewest} runs. Extend it first.")
    return draft


def _spectra(
    sweep: Sweep, form: DatasetForm, known: SpectralProblem | None, earlier: Samples | None
) -> Draft:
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
    return Draft(samples, sweep)


def _patterns(
    runs: Patterns | Samples, form: DatasetForm, known: ArrayProblem | None, earlier: Samples | None
) -> Draft:
    if form.bounds or form.constraints:
        raise InvalidInputError("An array takes no `bounds` or `constraints`. Remove them.")
    if isinstance(runs, Samples):
        samples, scale, dropped, warnings = runs, None, [], []
    else:
        samples, scale, notes = (
            conform_patterns(runs, known) if known else (derive_patterns(runs), None, [])
        )
        dropped, warnings = [*runs.dropped], runs.warnings + notes
    samples = Samples.join([earlier, samples]) if earlier else samples
    first = np.unique(samples.designs.astype(np.float32), axis=0, return_index=True)[1]
    if repeats := len(samples) - len(first):
        dropped.append(Dropped(reason="It repeats an earlier run.", count=repeats))
    samples = samples.take(np.sort(first))
    return Draft(samples, replace(runs_of(samples), dropped=dropped, warnings=warnings), scale)


def runs_of(samples: Samples) -> Sweep | Patterns:
    """Return samples as a preview shows them. An array's layouts stay in blocks."""
    if isinstance(problem := samples.problem, SpectralProblem):
        return sweep_of(samples, problem)
    return Patterns(samples.designs, samples.responses.astype(float), np.array(problem.angles_deg))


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
        dataset = Dataset(**facts | {"problem": problem.id, "samples": rows})
        catalog.store.artifacts.add([*definition, dataset_artifact(dataset, paths)], folder)
    return dataset
