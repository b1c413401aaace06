"""What the subcommands share that do their work in this process, not through a service."""

import logging
import os
from argparse import ArgumentParser
from pathlib import Path

from pydantic import ValidationError

from lightloom.compute.machine import quota_cores
from lightloom.problems.errors import InvalidInputError
from lightloom.settings import Settings


def add_data_dir(parser: ArgumentParser) -> None:
    parser.add_argument("--data-dir", help="the folder of the database and the files")


def limit_threads(cores: int | None = None) -> None:
    """Tell NumPy and torch, before their import, how many cores to use. They see no CPU quota."""
    # NumPy's matrices are small, and its threads would spin on the cores that the solvers use.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    if cores is None and "OMP_NUM_THREADS" not in os.environ:
        cores = quota_cores()
    if cores:
        os.environ["OMP_NUM_THREADS"] = os.environ["MKL_NUM_THREADS"] = str(cores)


def local_settings(data_dir: str | None = None) -> Settings:
    """Start the log, and read the environment."""
    if data_dir:
        if Path(data_dir).expanduser().is_file():
            raise InvalidInputError(f"{data_dir} is a file. Give a folder.", "--data-dir")
        os.environ["LIGHTLOOM_DATA_DIR"] = data_dir  # Child workers inherit it.
    logging.basicConfig(format="%(levelname)-9s %(message)s")
    logging.getLogger("lightloom").setLevel(logging.INFO)
    try:
        return Settings()
    except ValidationError as error:
        from lightloom.problems.values import as_refusal  # It imports NumPy.

        fault = error.errors()[0]
        name = f"LIGHTLOOM_{str(fault['loc'][0]).upper()}"
        raise InvalidInputError(str(as_refusal(fault)), name) from None
