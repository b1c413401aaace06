"""Answer requests in two steps: check them all, and then compute those of one kind together."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from lightloom.compute.cancellation import stop_if_cancelled
from lightloom.problems.errors import InvalidInputError, LightloomError, located

Request = TypeVar("Request")
Answer = TypeVar("Answer")

Progress = Callable[[float], None]  # Gets the share done, and can raise to cancel the work.

MAX_ANSWER_NUMBERS = 12_000_000
BYTES_PER_NUMBER = 100  # In an answer's list, in its copy as JSON values, and as text.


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
    memory_bytes: int = 0  # Roughly what computing this item takes, if that is worth counting.


def plan_alone(
    compute: Callable[[Progress], Answer], seconds: float, memory_bytes: int = 0
) -> Plan[Answer]:
    """Plan work that gains nothing from a batch."""
    return Plan(
        lambda _, progress: [compute(progress)], seconds, group=compute, memory_bytes=memory_bytes
    )


def plan_all(
    plan: Callable[[Request], Plan[Answer]], requests: Sequence[Request]
) -> list[Plan[Answer]]:
    """Check every request. A refusal's location starts with its index."""
    plans, numbers = [], 0
    for index, request in enumerate(requests):
        stop_if_cancelled()
        with located(index):
            plans.append(plan(request))
            if (numbers := numbers + plans[-1].numbers) > MAX_ANSWER_NUMBERS:
                raise InvalidInputError(
                    f"With this one, the answers could hold over {MAX_ANSWER_NUMBERS:,} numbers. "
                    "Split the batch here."
                )
    return plans


def peak_memory_bytes(plans: Sequence[Plan[Answer]]) -> int:
    """Estimate the most that `carry_out` holds at once: its largest chunk, and all the answers."""
    working = (sum(plans[index].memory_bytes for index in chunk) for chunk in _chunks(plans))
    return max(working, default=0) + BYTES_PER_NUMBER * sum(plan.numbers for plan in plans)


def carry_out(plans: Sequence[Plan[Answer]], progress: Progress = ignore_progress) -> list[Answer]:
    """Return each plan's answer. A refusal's location starts with its index."""

    def report(share: float) -> None:
        stop_if_cancelled()
        progress((done_seconds + share * chunk_seconds) / total_seconds)

    answers: dict[int, Answer] = {}
    total_seconds, done_seconds = sum(plan.seconds for plan in plans), 0.0
    for chunk in _chunks(plans):
        chunk_seconds = sum(plans[index].seconds for index in chunk)
        try:
            report(0)
            results = plans[chunk[0]].compute([plans[index].item for index in chunk], report)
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


def _chunks(plans: Sequence[Plan[Answer]]) -> Iterator[list[int]]:
    """Yield the indices of the plans that are computed together."""
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for index, plan in enumerate(plans):
        groups[plan.group].append(index)
    for members in groups.values():
        size = plans[members[0]].most_at_once
        for start in range(0, len(members), size):
            yield members[start : start + size]
