"""Adapt the model of spheres lit at 13° to light at 30°, and check it against the solver."""

import argparse

import numpy as np

from lightloom.client import Client

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="too little training for a useful model")
samples, recipe = (20, {"steps": 4}) if parser.parse_args().quick else (200, {})

with Client() as client:
    dataset = client.generate("spheres-si-30deg", samples, seed=1).wait()
    tuned = client.finetune("spheres-si", dataset.id, recipe=recipe).wait()
    for name, scores in [
        ("before fine-tuning", tuned.parent_scores),
        ("after fine-tuning", tuned.scores),
        ("from scratch", tuned.scratch_scores),
    ]:
        if scores:
            print(f"Held-out MARE {name}: {scores['mare']:.2%}")

    radii_um = np.random.default_rng(0).uniform(0.45, 1.1, (10, 10))
    both = client.compare_engines(radii_um, block=5, model=tuned.model)
    print(f"On a new layout, {tuned.model} is {both.mare:.2%} from the solver.")
