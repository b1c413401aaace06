"""Many clients at once, during a training job, and then far more than the service can take."""

import asyncio
import json
import random
import re
import statistics
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.latency import usual_requests
from benchmarks.report import Row
from lightloom.app.examples import DESIGN, YIELDS
from tests.harness.processes import Process, resident_mb, wait_until
from tests.harness.service import connect, result_of, service, submit, wait_for_workers

CLIENTS, SECONDS, WARM_UP_SECONDS, IDLE_SECONDS = 64, 60, 30, 10
FLOOD_CLIENTS, FLOOD_SECONDS = 800, 15
HEALTH = "`/health`"


class Outcome(NamedTuple):
    status: int
    ms: float


def run() -> Iterator[Row]:
    mix = _mix()
    with tempfile.TemporaryDirectory() as folder, service(Path(folder)) as api, connect(api) as own:
        wait_for_workers(own, 1)
        dataset = result_of(own, submit(own, kind="generate", problem="absorber", samples=512))
        training = submit(own, kind="train", **dataset, recipe={"epochs": 100_000})

        def mark() -> tuple[float, float]:
            return time.monotonic(), own.get(f"/v1/jobs/{training}").json()["progress"]

        wait_until(lambda: mark()[1])
        marks = [mark()]
        time.sleep(IDLE_SECONDS)
        marks.append(mark())
        outcomes, memory_mb = asyncio.run(_hold(api, mix, CLIENTS, SECONDS, WARM_UP_SECONDS))
        seconds, gains = np.diff([*marks, mark()], axis=0).T
        idle_pace, pace = gains / seconds
        for name in (HEALTH, *mix):
            yield Row(name, _describe(outcomes[name]))
        thirds = [statistics.median(each) for each in np.array_split(memory_mb, 3)]
        yield Row("The API's memory, in each third", "{:.0f}, {:.0f} and {:.0f} MB".format(*thirds))
        yield Row("The training job", f"{pace / idle_pace:.1%} of its pace with no clients")

        outcomes, memory_mb = asyncio.run(_hold(api, mix, FLOOD_CLIENTS, FLOOD_SECONDS))
        yield Row(f"{FLOOD_CLIENTS} clients: {HEALTH}", _describe(outcomes.pop(HEALTH)))
        rest = [each for kind in outcomes.values() for each in kind]
        yield Row(
            f"{FLOOD_CLIENTS} clients: the rest", f"{_describe(rest)}; {max(memory_mb):.0f} MB"
        )
        if own.get(f"/v1/jobs/{training}").json()["state"] != "running":
            raise RuntimeError("The training job ended too soon")


def _mix() -> dict[str, tuple[float, list[bytes]]]:
    """Return each kind's weight, and some requests of it."""
    mix = {
        name: (4.0, [_message(path, body) for body in bodies[:60]])
        for name, (path, bodies) in usual_requests().items()
    }
    many = {"requests": [{"design": DESIGN | {"w": 60 + step / 4}} for step in range(300)]}
    return mix | {
        "The list of jobs": (2, [_message("/v1/jobs")]),
        "Yield": (0.3, [_message("/v1/yield", each["value"]) for each in YIELDS.values()]),
        "A batch of 300 spectra": (0.1, [_message("/v1/spectra/batch", many)]),
    }


def _message(path: str, body: object = None) -> bytes:
    content = json.dumps(body) if body else ""
    return (
        f"{'POST' if body else 'GET'} {path} HTTP/1.1\r\nHost: localhost\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n{content}"
    ).encode()


async def _hold(
    api: Process,
    mix: dict[str, tuple[float, list[bytes]]],
    clients: int,
    seconds: float,
    warm_up_seconds: float = 0,
) -> tuple[dict[str, list[Outcome]], list[float]]:
    """Each client asks again as soon as it has its answer. Bare sockets spare the cores."""
    outcomes, memory_mb = defaultdict(list), []
    counted_from = time.monotonic() + warm_up_seconds
    deadline, weights = counted_from + seconds, [weight for weight, _ in mix.values()]

    async def ask(name: str, message: bytes) -> None:
        started = time.monotonic()
        reader, writer = await asyncio.open_connection("127.0.0.1", api.port)
        writer.write(message)
        head = (await reader.readuntil(b"\r\n\r\n")).decode()
        await reader.readexactly(int(re.findall(r"content-length: (\d+)", head)[0]))
        writer.close()
        status, ended = int(head.split()[1]), time.monotonic()
        if ended > counted_from or status != 200:
            outcomes[name].append(Outcome(status, 1000 * (ended - started)))
        if status == 429:
            await asyncio.sleep(int(re.findall(r"retry-after: (\d+)", head)[0]))

    async def use(choices: random.Random) -> None:
        await asyncio.sleep(2 * choices.random())
        while time.monotonic() < deadline:
            (name,) = choices.choices(list(mix), weights)
            await ask(name, choices.choice(mix[name][1]))

    async def watch() -> None:
        while time.monotonic() < deadline:
            await ask(HEALTH, _message("/health"))
            if time.monotonic() > counted_from:
                memory_mb.append(resident_mb(api.child.pid))
            await asyncio.sleep(0.1)

    await asyncio.gather(watch(), *(use(random.Random(seed)) for seed in range(clients)))
    return outcomes, memory_mb


def _describe(outcomes: list[Outcome]) -> str:
    counts = sorted(Counter(each.status for each in outcomes).items())
    median_ms, most_ms = np.percentile([e.ms for e in outcomes if e.status == 200], [50, 100])
    statuses = ", ".join(f"{count:,} × {status}" for status, count in counts)
    return f"{statuses}; median {median_ms:,.0f} ms, slowest {most_ms:,.0f} ms"
