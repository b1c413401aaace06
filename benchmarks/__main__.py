"""Run the benchmarks, and rewrite their tables in docs/benchmarks.md."""

import argparse
import importlib
import re
from pathlib import Path

from lightloom.physics.cores import on_one_core

PAGE = Path(__file__).parents[1] / "docs" / "benchmarks.md"


def main() -> None:
    # Each table stands between two comments that name the module which measures it.
    known = re.findall(r"<!-- (\w+) -->", PAGE.read_text("utf-8"))
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(known)}; all by default")
    for name in parser.parse_args().tables or known:
        lines = ["| What | Measured |", "| --- | --- |"]
        for row in importlib.import_module(f"benchmarks.{name}").run():
            lines.append(f"| {row.what} | {row.measured} |")
            print(lines[-1], flush=True)
        before, start, rest = PAGE.read_text("utf-8").partition(f"<!-- {name} -->\n")
        table = "\n".join(lines) + "\n"
        PAGE.write_text(before + start + table + rest[rest.index(f"<!-- /{name} -->") :], "utf-8")


with on_one_core():  # As the service calls the solvers.
    main()
