"""Run the benchmarks, and rewrite their tables in the docs."""

import argparse
import importlib
import re
from pathlib import Path

from threadpoolctl import threadpool_limits

from lightloom.compute.cores import on_one_core

DOCS = Path(__file__).parents[1] / "docs"
# Peers get every thread. In the other tables NumPy has one, as it does in the service.
WITH_PEERS = ("arrays", "cells", "grating", "lenses", "stacks")


def main() -> None:
    # Each table stands between two comments that name the module which measures it.
    pages = {
        name: page
        for page in sorted(DOCS.glob("*.md"))
        for name in re.findall(r"<!-- (\w+) -->", page.read_text("utf-8"))
    }
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(pages)}; all by default")
    for name in parser.parse_args().tables or pages:
        module, rows = importlib.import_module(f"benchmarks.{name}"), []
        with threadpool_limits(None if name in WITH_PEERS else 1, "blas"):
            for row in module.run():
                rows.append(f"| {row.what} | {row.measured} |\n")
                print(rows[-1], end="", flush=True)
        text = pages[name].read_text("utf-8")
        start = text.index("--- |\n", text.index(f"<!-- {name} -->")) + len("--- |\n")
        end = text.index(f"<!-- /{name} -->")
        pages[name].write_text(text[:start] + "".join(rows) + text[end:], "utf-8")


if __name__ == "__main__":
    with on_one_core():  # As the service calls the solvers.
        main()
