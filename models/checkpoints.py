"""The whole state of a training run, and its form as safetensors."""

from collections import defaultdict
from dataclasses import astuple, dataclass

import safetensors.torch
import torch
from torch import Tensor, nn

from lightloom.jobs.contract.status import LossCurve
from lightloom.models.soap import Soap
from lightloom.problems.errors import InvalidInputError

FORMAT = 1
CURVE_POINTS = 500


@dataclass(frozen=True)
class Epoch:
    """The losses after one pass over the data."""

    training_loss: float
    validation_loss: float


class Run:
    """A network in training. Its starting weights are the best until an epoch beats their loss."""

    def __init__(
        self, network: nn.Module, optimizer: Soap | torch.optim.AdamW, loss: float
    ) -> None:
        self.network, self.optimizer = network, optimizer
        self.epochs: list[Epoch] = []
        self.share = self.seconds = 0.0
        self.best_loss, self.best_epoch = loss, 0
        self.best_weights = _copied_weights(network)

    @property
    def steps(self) -> int:
        states = self.optimizer.state_dict()["state"].values()
        return max(int(each.get("step", 0)) for each in states)

    def curve(self) -> LossCurve:
        """Return the losses of evenly spaced epochs, up to the last."""
        count = len(self.epochs)
        picks = range(count - 1, -1, -1 - count // CURVE_POINTS)[::-1]
        return LossCurve(
            epoch=[index + 1 for index in picks],
            training=[self.epochs[index].training_loss for index in picks],
            validation=[self.epochs[index].validation_loss for index in picks],
        )

    def record(self, epoch: Epoch) -> None:
        self.epochs.append(epoch)
        if epoch.validation_loss < self.best_loss:
            self.best_loss, self.best_epoch = epoch.validation_loss, len(self.epochs)
            self.best_weights = _copied_weights(self.network)

    def to_bytes(self) -> bytes:
        numbers = [FORMAT, self.share, self.seconds, self.best_loss, self.best_epoch]
        groups = {
            "weights": self.network.state_dict(),
            "best": self.best_weights,
            "run": {
                "numbers": torch.tensor(numbers, dtype=torch.float64),
                "epochs": torch.tensor(list(map(astuple, self.epochs)), dtype=torch.float64),
            },
            **self.optimizer.state_dict()["state"],
        }
        return safetensors.torch.save(
            {
                f"{group}/{name}": tensor.contiguous()
                for group, tensors in groups.items()
                for name, tensor in tensors.items()
            }
        )

    def restore(self, content: bytes) -> None:
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in safetensors.torch.load(content).items():
            group, _, name = key.partition("/")
            groups[group][name] = tensor.clone()  # Aligned as before, for the same round-off.
        version, *numbers = (run := groups.pop("run"))["numbers"].tolist()
        if version != FORMAT:
            raise InvalidInputError(
                f"The job's checkpoint has format version {version:g}, but this worker reads "
                f"version {FORMAT}. Upgrade all workers, and submit the job again."
            )
        self.network.load_state_dict(groups.pop("weights"))
        self.best_weights = groups.pop("best")
        self.share, self.seconds, self.best_loss, best_epoch = numbers
        self.best_epoch = int(best_epoch)
        self.epochs = [Epoch(*losses) for losses in run["epochs"].tolist()]
        moments = {int(index): tensors for index, tensors in groups.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})


def _copied_weights(network: nn.Module) -> dict[str, Tensor]:
    return {name: tensor.clone() for name, tensor in network.state_dict().items()}
