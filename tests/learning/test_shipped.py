import json

import numpy as np
import pytest
import safetensors.torch

from lightloom.cli.main import main
from lightloom.learning import array_training, shipped
from lightloom.learning.architectures import choose_architecture
from lightloom.learning.building import build_model
from lightloom.models.cards import ModelCard
from lightloom.models.files import SHIPPED, read_shipped, shipped_ids
from lightloom.periodic.solver import solver_for
from lightloom.problems.builtin import PROBLEMS


@pytest.mark.parametrize("model_id", PROBLEMS)
def test_each_shipped_card_is_of_todays_problem_and_defaults(model_id):
    card, _ = read_shipped(model_id)
    assert card.problem == PROBLEMS[model_id]
    assert card.architecture == choose_architecture(card.problem, card.samples, None, {})
    assert (card.samples, card.dataset_seed) == (shipped.SAMPLES[model_id], shipped.SEED)


def test_the_shipped_models_are_small():
    assert set(shipped_ids()) == set(PROBLEMS)
    assert sum(len(file.read_bytes()) for file in SHIPPED.iterdir()) < 15e6


def test_the_disc_absorber_agrees_with_the_solver_on_a_new_design():
    model, design = build_model(*read_shipped("disc-absorber")), np.array([[2100.0, 1150, 90]])
    true = solver_for(model.problem).estimate(design, model.axis).values
    assert true.max() > 0.5
    assert np.abs(model.estimate(design, model.axis).values - true).max() < 0.05
    _, mu, _ = model.components(true)
    assert model.box.physical(mu[0, 0])[1] == pytest.approx(1150, rel=0.05)


def test_the_rebuild_command_writes_a_model_that_loads(tmp_path, monkeypatch):
    monkeypatch.setitem(shipped.SAMPLES, "spheres-pec", 24)
    monkeypatch.setattr(array_training, "FEWEST_STEPS", 1)
    main(["rebuild", "spheres-pec", "--out", str(tmp_path)])
    card = ModelCard(**json.loads((tmp_path / "spheres-pec.json").read_bytes()))
    model = build_model(card, safetensors.torch.load_file(tmp_path / "spheres-pec.safetensors"))
    assert model.card.parent == "spheres-si"
    assert model.card.scores["mare"] < 0.2
