"""From a specification to a mask: the design that is most likely to work once it is made."""

import argparse
from pathlib import Path

from lightloom.client import Band, Client

BANDS = [Band(start=530, end=550, min=0.7), Band(start=640, end=700, max=0.25)]
ERRORS = {"w": {"absolute": 5.0}, "h1": {"relative": 0.03}, "h3": {"relative": 0.03}}

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--quick", action="store_true", help="one design, and a rough yield")
parser.add_argument("--out", type=Path, default=Path(), help="the folder to write to")
arguments = parser.parse_args()
top_k, draws = (1, 100) if arguments.quick else (3, 10_000)

with Client() as client:
    # The process fixes h2 at 60 nm, and writes on a 5 nm grid.
    proposal = client.design(bands=BANDS, bounds={"h2": (60, 60)}, grid=5, top_k=top_k)

    shares = []
    for candidate in proposal.candidates:
        made = client.fabrication_yield(candidate.design, bands=BANDS, errors=ERRORS, draws=draws)
        shares.append(made.share)
        print(candidate.design, "meets the bands" if candidate.met else "misses the bands")
        print(f"  Its yield is {made.share:.0%}, and depends most on {made.most_important}.")

    best = proposal.candidates[shares.index(max(shares))]
    print("Wrote", client.save_gds(best.design, arguments.out / "absorber.gds", size_um=50))
    print("Wrote", client.save_csv(proposal, arguments.out / "designs.csv"))
