"""Answer a batch of requests by computing those of one kind together."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from lightloom.domain.errors import LightloomError, located

Request = TypeVar("Request")
Item = TypeVar("Item")
Answer = TypeVar("Answer")

Progress = Callable[[float], None]  # Gets the share done, and can raise to cancel the work.


def ignore_progress(share: float) -> None:
    """The progress callback of work that nobody watches."""


@dataclass(frozen=True)
class Plan(Generic[Item, Answer]):
    """How to answer one checked request. Plans with equal `group` go to `compute` together."""

    item: Item
    group: Hashable
    compute: Callable[[Sequence[Item]], list[Answer]]
    most_at_once: int
    seconds: float  # A rough cost, to weigh its part in the progress.


def plan_all(
    requests: Sequence[Request], plan: Callable[[Request], Plan[Item, Answer]]
) -> list[Plan[Item, Answer]]:
    """Check every request. A refusal's location starts with its index."""
    plans = []
    for index, request in enumerate(requests):
        with located(index):
            plans.append(plan(request))
    return plans


def answer_all(
    requests: Sequence[Request], plan: Callable[[Request], Plan[Item, Answer]], progress: Progress
) -> list[Answer]:
    """Check every request, and only then compute them."""
    plans = plan_all(requests, plan)
    groups: dict[Hashable, list[int]] = defaultdict(list)
    for index, each in enumerate(plans):
        groups[each.group].append(index)

    answers: dict[int, Answer] = {}
    total_seconds, done_seconds = sum(each.seconds for each in plans), 0.0
    for members in groups.values():
        first = plans[members[0]]
        for start in range(0, len(members), first.most_at_once):
            progress(done_seconds / total_seconds)
            chunk = members[start : start + first.most_at_once]
            try:
                results = first.compute([plans[index].item for index in chunk])
            except LightloomError as error:
                position, *rest = error.location  # `compute` counts within the chunk.
                error.location = (chunk[int(position)], *rest)
                raise
            answers.update(zip(chunk, results, strict=True))
            done_seconds += sum(plans[index].seconds for index in chunk)
    return [answers[index] for index in range(len(plans))]
