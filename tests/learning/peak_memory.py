"""Print the bytes that a short training adds to a new process, and those that were foreseen."""

import os

import numpy as np

from lightloom.learning.memory import training_bytes
from lightloom.learning.splits import split_samples
from lightloom.learning.training import train
from lightloom.models.cards import ModelCard
from lightloom.models.recipes import RecipeChanges, SpectralArchitecture
from lightloom.problems.builtin import PROBLEMS
from lightloom.problems.datasets import Samples
from tests.harness.processes import resident_mb

ROWS, BATCH = 120_000, 1024


def peak_bytes():
    return round(1024_000 * resident_mb(os.getpid(), peak=True))


if __name__ == "__main__":
    before, random = peak_bytes(), np.random.default_rng(0)
    problem, architecture = PROBLEMS["absorber"], SpectralArchitecture()
    facts = {"id": "", "seed": 0, "dataset": "", "dataset_seed": 0, "samples": ROWS}
    card = ModelCard(problem=problem, architecture=architecture, **facts)
    designs = random.uniform(150, 190, (ROWS, 5))
    samples = Samples(problem, designs, random.random((ROWS, 1, 101), np.float32))
    train(card, split_samples(samples, 0), recipe=RecipeChanges(seconds=0.1))
    print(peak_bytes() - before, training_bytes(problem, architecture, ROWS, BATCH))
