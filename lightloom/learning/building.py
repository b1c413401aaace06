"""Build the model that a card describes."""

from lightloom.arrays.surrogates import ArrayModel, PhysicsModel, ResNetModel
from lightloom.learning.spectral_model import SpectralModel
from lightloom.models.cards import ModelCard
from lightloom.models.files import Weights
from lightloom.models.recipes import PhysicsArchitecture, ResNetArchitecture
from lightloom.problems.problems import ArrayProblem

Model = SpectralModel | ArrayModel


def build_model(card: ModelCard, weights: Weights | None = None) -> Model:
    """Return the model that a card describes, with the given weights or with random ones."""
    model: Model
    match card.problem, card.architecture:
        case ArrayProblem() as problem, PhysicsArchitecture() as physics:
            model = PhysicsModel(card, problem, physics)
        case ArrayProblem() as problem, ResNetArchitecture() as resnet:
            model = ResNetModel(card, problem, resnet)
        case _:
            model = SpectralModel.of(card)
    if weights is not None:
        model.network.load_state_dict(weights)
    model.network.eval()
    return model
