"""From your own sweep to designs, and to the runs that are most worth simulating next."""

import argparse
import sys
from pathlib import Path

from lightloom.client import Band, Client

SWEEP = Path(__file__).with_name("sweep.csv")
ANSWERS = {"quantity": "absorbance"}  # The file does not say what its values are.
BANDS = [Band(start=520, end=540, min=0.8), Band(start=640, end=700, max=0.2)]
QUICK = {
    "recipe": {"steps": 20},
    "network": {"member_widths": [16], "surrogate_widths": [16], "mixture_widths": [16]},
}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="tiny networks, whose designs are rough")
parser.add_argument("--out", type=Path, default=Path(), help="the folder to write to")
arguments = parser.parse_args()

with Client() as client:
    preview = client.preview(SWEEP, **ANSWERS)
    print(f"{preview.count} runs over {', '.join(preview.parameters)}")
    if preview.questions:
        sys.exit("Add to ANSWERS. " + " ".join(preview.questions))

    dataset = client.upload(SWEEP, **ANSWERS)
    trained = client.train(dataset.id, **(QUICK if arguments.quick else {})).wait()
    print(f"{trained.model} is off by {trained.scores['surrogate_mae']:.3f} on held-out runs.")

    # The service has no solver for an upload, so confirm these designs with your own.
    for candidate in client.design(bands=BANDS, model=trained.model, grid=1).candidates:
        print(candidate.design, "should meet the bands" if candidate.met else "misses the bands")

    # Add their spectra to this table, and upload it with extends=dataset.id.
    next_runs = client.suggest(trained.model, bands=BANDS, count=20)
    print("Wrote", client.save_csv(next_runs, arguments.out / "next-runs.csv"))
