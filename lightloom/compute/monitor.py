"""How long work reports on itself, and keeps what it would need to resume."""

from collections.abc import Callable
from dataclasses import dataclass

from lightloom.compute.plans import Progress, ignore_progress
from lightloom.jobs.contract.status import Json, LossCurve


@dataclass(frozen=True)
class Monitor:
    """The default one watches nothing and keeps nothing."""

    progress: Progress = ignore_progress
    show_losses: Callable[[str, LossCurve], None] = lambda name, curve: None
    load: Callable[[str], bytes | None] = lambda name: None
    save: Callable[[str, bytes], None] = lambda name, content: None
    show_result: Callable[[Json], None] = lambda result: None

    def part(self, index: int, count: int, prefix: str = "") -> "Monitor":
        """Return the monitor of one of `count` equal parts, whose names get the prefix."""
        return self.between(index / count, (index + 1) / count, prefix)

    def between(self, start: float, end: float, prefix: str = "") -> "Monitor":
        """Return the monitor of the part that takes the progress from one share to another."""
        return Monitor(
            lambda share: self.progress((1 - share) * start + share * end),
            lambda name, curve: self.show_losses(prefix + name, curve),
            lambda name: self.load(prefix + name),
            lambda name, content: self.save(prefix + name, content),
            self.show_result,
        )


UNWATCHED = Monitor()
