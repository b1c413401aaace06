"""Answer requests in two steps: check them all, and then compute those of one kind together."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from lightloom.problems.errors import InvalidInputError, LightloomError, located

Request = TypeVar("Request")
Answer = TypeVar("Answer")

Progress = Callable[[float], None]  # Gets the share done, and can raise to cancel the work.

MAX_ANSWER_NUMBERS = 12_000_000


def ignore_progress(share: float) -> None:
    """The progress callback of work that nobody watches."""


@dataclass(frozen=True)
class Plan(Generic[Answer]):
    """How to answer one checked request. The items of one `group` go to `compute` together.

    A refusal from several items has the position of its item first in its location.
    """

    compute: Callable[[Sequence[Any], Progress], list[Answer]]
    seconds: float  # A rough cost, which chooses its queue and weighs its progress.
    item: Any = None
    group: Hashable = None
    most_at_once: int = 1
    numbers: int = 0  # The most that its answer can hold.


def plan_alone(compute: Callable[[Progress], Answer], seconds: float) -> Plan[Answer]:
    """Plan work that gains nothing from a batch."""
    return Plan(lambda _, progress: [compute(progress)], seconds, group=compute)


def plan_all(
    plan: Callable[[Request], Plan[Answer]], requests: Sequence[Request]
) -> list[Plan[Answer]]:
    """Check every request. A refusal's location starts with its index."""
    plans, numbers = [], 0
    for index, request in enumerate(requests):
        with located(index):
            plans.append(plan(request))
            if (numbers := numbers + plans[-1].numbers) > MAX_ANSWER_NUMBERS:
                raise InvalidInputError(
                    f"With this one, the answers could hold over {MAX_ANSWER_NUMBERS:,} numbers. "
                    "Split the batch here."
                )
    return plans


def carry_out(plans: Sequence[Plan[Answer]], progress: Progress = ignore_progress) -> list[Answer]:
    """Return each plan's answer. A refusal's location starts with its index."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for index, plan in enumerate(plans):
        groups[plan.group].append(index)

    def report(share: float) -> None:
        progress((done_seconds + share * chunk_seconds) / total_seconds)

    answers: dict[int, Answer] = {}
    total_seconds, done_seconds = sum(plan.seconds for plan in plans), 0.0
    for members in groups.values():
        first = plans[members[0]]
        for start in range(0, len(members), first.most_at_once):
            chunk = members[start : start + first.most_at_once]
            chunk_seconds = sum(plans[index].seconds for index in chunk)
            report(0)
            try:
                results = first.compute([plans[index].item for index in chunk], report)
            except LightloomError as error:
                match error.location:
                    case (int(position), *field):
                        error.location = (chunk[position], *field)
                    case field:
                        error.location = (chunk[0], *field)
                raise
            answers.update(zip(chunk, results, strict=True))
            done_seconds += chunk_seconds
    return [answers[index] for index in range(len(plans))]
