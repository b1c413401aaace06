"""Wait for a job, and show what came of it."""

from argparse import ArgumentParser, Namespace
from typing import Any

from lightloom.cli import options, output, values
from lightloom.cli.failures import UsageError
from lightloom.client import (
    ArrayLayout,
    FarField,
    JobHandle,
    Lens,
    Proposal,
    Spectrum,
    Trained,
    Yield,
)
from lightloom.client.encoding import given
from lightloom.client.shown import saved
from lightloom.jobs.contract.status import Job

# By a job's kind, or a `solve` job's route.
_ANSWERS: dict[str | None, Any] = {
    "train": Trained,
    "finetune": Trained,
    "array-design": ArrayLayout,
    "metalens": Lens,
    "designs": Proposal,
    "spectra": Spectrum,
    "yield": Yield,
    "far-fields": FarField,
}


def add_job_options(parser: ArgumentParser, *, is_training: bool) -> None:
    add = parser.add_argument
    if is_training:
        add("--seconds", type=values.positive, help="a time budget for all the networks")
        add("--epochs", type=values.whole(1), help="by default it suits the dataset's size")
    add("--seed", type=values.whole(0))
    add_no_wait(parser)
    options.add_shared(parser, plot="the loss curves" if is_training else "")


def add_no_wait(parser: ArgumentParser) -> None:
    parser.add_argument("--no-wait", action="store_true", help="only start the job; print its id")


def training_fields(arguments: Namespace, **others: Any) -> dict[str, Any]:
    if arguments.no_wait and arguments.plot:
        raise UsageError("--plot needs the job's end; remove --no-wait")
    fields = options.request_fields(arguments, "dataset", "seed", **others)
    limits = {"seconds": arguments.seconds, "epochs": arguments.epochs}
    if (recipe := given(limits)) and isinstance(fields.setdefault("recipe", {}), dict):
        fields["recipe"] |= recipe
    return fields


def follow(job: JobHandle[Any], arguments: Namespace) -> None:
    if arguments.no_wait:
        output.show(arguments, job.status, lambda status: print(status.id))
    else:
        output.note(f"Started {job.id}.")
        wait_and_report(job, arguments)


def wait_and_report(job: JobHandle[Any], arguments: Namespace) -> None:
    try:
        job.wait()
    except KeyboardInterrupt:
        hint = f"The job goes on. Use `lightloom jobs {job.id}` with --wait or --cancel."
        raise KeyboardInterrupt(hint) from None
    report(job.status, arguments)


def report(job: Job, arguments: Namespace) -> None:
    output.show(arguments, job, _show)
    if getattr(arguments, "plot", None):
        from lightloom.exporting.figures.losses import draw_losses

        saved(draw_losses(job), arguments.plot)


def _show(job: Job) -> None:
    result = job.result or {}
    facts: dict[str, object] = {"job": job.id, "name": job.name, "kind": job.kind}
    facts |= {"state": job.state, "error": job.error}
    facts["progress"] = None if job.result else f"{job.progress:.0%}"
    answer = _ANSWERS.get(job.request.get("name") if job.kind == "solve" else job.kind)
    if answer and (found := job.result or job.partial_result):
        output.print_summary([facts, *answer.model_validate(found, extra="ignore").summary()])
        return
    facts |= {name: each for name, each in result.items() if isinstance(each, str | int | float)}
    output.print_facts(facts | result.get("figures", {}))
    if result and job.kind != "generate":
        output.note("--json has the whole result.")
