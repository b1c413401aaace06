"""The two networks from a layout to its far field, joined to their problem."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from lightloom.arrays.dipoles.radiation import cut_of, incident_field, incident_phase
from lightloom.arrays.dipoles.solver import respond
from lightloom.arrays.elements.polarizability import polarizability_um3
from lightloom.design.region import Region
from lightloom.models.array import PhysicsNetwork
from lightloom.models.cards import ModelCard
from lightloom.models.recipes import Architecture, PhysicsArchitecture, ResNetArchitecture
from lightloom.models.resnet import ResNet
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.problems import ArrayProblem
from lightloom.problems.values import Floats

MAX_BLOCKS = {"physics": 25 * 25, "resnet": 64 * 64}


class ArrayModel(ABC):
    """`inputs` prepares the blocks' sizes, (layouts, C, N, M), and `amplitude_um` maps those on."""

    network: nn.Module

    def __init__(self, card: ModelCard, problem: ArrayProblem) -> None:
        check_architecture(problem, card.architecture)
        self.card, self.problem, self._region = card, problem, Region(problem.parameters)

    def scale(self, sizes: Floats) -> Floats:
        """Return layouts, (..., C, N, M), scaled so that their bounds are ±1."""
        return self._region.scale(sizes.swapaxes(-3, -1)).swapaxes(-3, -1)

    @abstractmethod
    def inputs(self, sizes: Floats) -> Tensor: ...

    @abstractmethod
    def amplitude_um(self, inputs: Tensor) -> Tensor: ...

    @torch.inference_mode()
    def predict(self, sizes: Floats) -> Floats:
        return self.amplitude_um(self.inputs(sizes)).double().numpy()


class PhysicsModel(ArrayModel):
    """The physics network, between the elements' polarizabilities and the radiation sum."""

    def __init__(
        self, card: ModelCard, problem: ArrayProblem, architecture: PhysicsArchitecture
    ) -> None:
        super().__init__(card, problem)
        self.network = PhysicsNetwork(architecture, problem.blocks, problem.block)
        # For higher orders it learns the dipoles that would radiate the same cut.
        self._setup, columns = problem.setup.changed(multipole_order=1), problem.elements[1]
        self._incident, self._phase = (
            wave(self._setup, columns).unflatten(-1, (-1, problem.block)).to(torch.complex64)
            for wave in (incident_field, incident_phase)
        )

    def inputs(self, sizes: Floats) -> Tensor:
        return polarizability_um3(self._setup, torch.from_numpy(sizes)).to(torch.complex64)

    def amplitude_um(self, inputs: Tensor) -> Tensor:
        return self.radiate(self.dipoles_um3(inputs))

    def dipoles_um3(self, alpha_um3: Tensor) -> Tensor:
        """Map the blocks' polarizabilities to dipoles summed over each block's rows."""
        device = alpha_um3.device
        # A quarter of a cell's volume is a typical polarizability.
        correction = self.network(alpha_um3 * (4 / self._setup.pitch_um**3))
        field = torch.addcmul(self._incident.to(device), self._phase.to(device), correction)
        return respond(self.problem.block * alpha_um3[..., None], field).flatten(-2)

    def radiate(self, dipoles_um3: Tensor) -> Tensor:
        return cut_of(self._setup, self.problem.elements, str(dipoles_um3.device))(dipoles_um3)


class ResNetModel(ArrayModel):
    """The paper's network, which needs no solver."""

    network: ResNet

    def __init__(
        self, card: ModelCard, problem: ArrayProblem, architecture: ResNetArchitecture
    ) -> None:
        super().__init__(card, problem)
        self.architecture, shape = architecture, (len(problem.parameters), *problem.blocks)
        self.network = ResNet(architecture, shape, len(problem.angles_deg))

    def inputs(self, sizes: Floats) -> Tensor:
        return torch.from_numpy(self.scale(sizes)).float().contiguous()

    def amplitude_um(self, inputs: Tensor) -> Tensor:
        amplitude: Tensor = self.network(inputs)
        return amplitude * self.card.scaling.spread


def suits_physics(problem: ArrayProblem) -> bool:
    is_small = problem.blocks[0] * problem.blocks[1] <= MAX_BLOCKS["physics"]
    return bool(problem.simulator and problem.simulator.is_along_x and is_small)


def check_architecture(problem: ArrayProblem, architecture: Architecture) -> None:
    """Refuse a network that cannot serve a problem."""
    if architecture.name == "physics" and not suits_physics(problem):
        raise InvalidInputError(
            "The physics network needs a solver, a cut in the plane of incidence and at most "
            f"{MAX_BLOCKS['physics']} blocks. Use `resnet`.",
            "architecture",
        )
    if problem.blocks[0] * problem.blocks[1] > MAX_BLOCKS["resnet"]:
        raise InvalidInputError(f"A network takes at most {MAX_BLOCKS['resnet']:,} blocks.")


def check_array_fit(
    architecture: Architecture, learnt: ArrayProblem, problem: ArrayProblem
) -> None:
    """Refuse a problem that the weights for another one do not fit."""

    def shape(problem: ArrayProblem) -> str:
        blocks = "{} × {} blocks".format(*problem.blocks)
        if architecture.name == "physics":
            return f"{blocks} of side {problem.block}"
        return f"{len(problem.parameters)} × {blocks} to {len(problem.angles_deg)} angles"

    check_architecture(problem, architecture)
    if shape(learnt) != shape(problem):
        raise InvalidInputError(
            f"It maps {shape(learnt)}, but the dataset has {shape(problem)}. "
            "Choose a model of that shape, or `train` a new one.",
            "model",
        )
