"""The physics network beside the paper's ResNet, on the same samples and held-out rows."""

from collections.abc import Iterator

from benchmarks.report import Row
from benchmarks.transfer import kept_service, trained


def run() -> Iterator[Row]:
    with kept_service() as client:
        for samples in (1000, 10_000):
            resnet, physics = (
                trained(client, samples, network)["scores"]["mare"]
                for network in ("resnet", "physics")
            )
            yield Row(f"{samples:,}", f"{resnet:.1%} | {physics:.2%} | **{physics / resnet:.2f}**")
