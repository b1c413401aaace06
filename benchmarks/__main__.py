"""Run the benchmarks, and rewrite their tables in the docs."""

import argparse
import importlib
import re
from pathlib import Path

from lightloom.compute.cores import on_one_core

DOCS = Path(__file__).parents[1] / "docs"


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
        rows = []
        for row in importlib.import_module(f"benchmarks.{name}").run():
            rows.append(f"| {row.what} | {row.measured} |\n")
            print(rows[-1], end="", flush=True)
        text = pages[name].read_text("utf-8")
        start = text.index("--- |\n", text.index(f"<!-- {name} -->")) + len("--- |\n")
        end = text.index(f"<!-- /{name} -->")
        pages[name].write_text(text[:start] + "".join(rows) + text[end:], "utf-8")


if __name__ == "__main__":
    with on_one_core():  # As the service calls the solvers.
        main()
