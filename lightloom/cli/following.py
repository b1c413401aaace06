"""Wait for a job, and show what came of it."""

from argparse import ArgumentParser, Namespace
from typing import Any

from lightloom.cli import options, output, values
from lightloom.cli.failures import UsageError
from lightloom.client import JobHandle, Trained
from lightloom.client.encoding import given
from lightloom.jobs.contract.status import Job


def add_job_options(parser: ArgumentParser, *, is_training: bool) -> None:
    add = parser.add_argument
    if is_training:
        add("--seconds", type=values.positive, help="a time budget for all the networks")
        add("--epochs", type=values.whole(1), help="by default it suits the dataset's size")
    add("--seed", type=values.whole(0))
    add("--no-wait", action="store_true", help="only start the job, and print its id")
    options.add_shared(parser, plot="the loss curves" if is_training else "")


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
        from lightloom.exporting.plots.losses import draw_losses

        draw_losses(arguments.plot, job)


def _show(job: Job) -> None:
    result = job.result or {}
    facts: dict[str, object] = {"job": job.id, "kind": job.kind, "state": job.state}
    facts |= {"progress": None if job.result else f"{job.progress:.0%}", "error": job.error}
    facts |= {name: each for name, each in result.items() if isinstance(each, str | int | float)}
    output.print_facts(facts | result.get("figures", {}))
    if job.kind in ("train", "finetune") and result:
        _show_scores(Trained.model_validate(result, extra="ignore"))
    elif result and job.kind != "generate":
        output.note("--json has the whole result.")


def _show_scores(trained: Trained) -> None:
    columns = {
        "fine-tuned" if trained.parent_scores else "trained": trained.scores,
        "from scratch": trained.scratch_scores,
        "parent": trained.parent_scores,
    }
    shown = {title: scores for title, scores in columns.items() if scores}
    print()
    output.print_table(
        ["held-out score", *shown],
        (
            [name, *(f"{each[name]:.3g}" if name in each else None for each in shown.values())]
            for name in trained.scores
        ),
    )
