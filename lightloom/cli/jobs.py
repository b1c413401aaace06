"""List the jobs, or show, follow, cancel or delete one.

lightloom jobs --state running
lightloom jobs JOB --wait --plot losses.png
"""

from argparse import ArgumentParser, Namespace
from typing import get_args

from lightloom.cli import options, output, values
from lightloom.cli.following import report, wait_and_report
from lightloom.jobs.contract.status import JobState, JobSummary


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("id", nargs="?", metavar="JOB")
    add("--state", choices=get_args(JobState), help="list only these")
    add("--limit", type=values.whole(1), default=20, metavar="N", help="list the newest N: 20")
    action = parser.add_mutually_exclusive_group()
    action.add_argument("--wait", action="store_true", help="follow it to its end")
    action.add_argument("--cancel", action="store_true", help="stop it")
    action.add_argument("--delete", action="store_true", help="forget it; what it made stays")
    options.add_shared(parser, plot="its loss curves", has_request=False)


def run(arguments: Namespace) -> None:
    options.check_id_given(arguments, "wait", "cancel", "delete", "plot")
    with options.connect(arguments) as client:
        if arguments.id is None:
            jobs = client.jobs.list(arguments.limit, state=arguments.state)
            output.show(arguments, jobs, _list)
            return
        job = client.jobs.get(arguments.id)
        if arguments.wait or job.status.state == "succeeded":  # Waiting tells a result's warnings.
            wait_and_report(job, arguments)
        else:
            report(job.cancel() if arguments.cancel else job.status, arguments)
        if arguments.delete:
            client.jobs.delete(job.id)
            output.note(f"Deleted {job.id}.")


def _list(jobs: list[JobSummary]) -> None:
    def row(job: JobSummary) -> list[object]:
        created = f"{job.created_at.astimezone():%Y-%m-%d %H:%M}"
        return [job.id, job.kind, job.state, f"{job.progress:.0%}", created]

    output.print_table(["job", "kind", "state", "done", "created"], map(row, jobs))
