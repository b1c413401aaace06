"""Read the values of options. Each function is a `type` for argparse."""

import json
import math
from argparse import ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

PLOT_SUFFIXES = (".png", ".svg", ".pdf")


def number(text: str) -> float:
    try:
        if math.isfinite(value := float(text)):
            return value
    except ValueError:
        pass
    raise ArgumentTypeError(f"{text!r} is not a number")


def positive(text: str) -> float:
    if (value := number(text)) <= 0:
        raise ArgumentTypeError(f"{text!r} is not above 0")
    return value


def whole(least: int, most: float = math.inf) -> Callable[[str], int]:
    def read(text: str) -> int:
        if text.isdecimal() and least <= int(text) <= most:
            return int(text)
        span = f"from {least}" + f" to {most}" * math.isfinite(most)
        raise ArgumentTypeError(f"{text!r} is not a whole number {span}")

    return read


def named(text: str, example: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name.strip() or not value.strip():
        raise ArgumentTypeError(f"{text!r} is not of the form {example}")
    return name.strip(), value.strip()


def new_file(text: str) -> Path:
    """Refuse a path that cannot be written before the work, not after it."""
    path = Path(text).expanduser()
    if path.is_dir() or not path.parent.is_dir():
        raise ArgumentTypeError(f"{text!r} is not a file in a folder that exists")
    return path


def plot_path(text: str) -> Path:
    if Path(text).suffix.lower() not in PLOT_SUFFIXES:
        raise ArgumentTypeError(f"{text!r} must end in one of {', '.join(PLOT_SUFFIXES)}")
    return new_file(text)


def setting(text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise ArgumentTypeError(f"{text!r} is not of the form seed=1")
    if name in ("file", "self"):  # The client's methods have these as arguments.
        raise ArgumentTypeError(f"{name!r} is not a field of the request")
    try:
        return name.replace("-", "_"), json.loads(value)
    except ValueError as error:
        if value.startswith(("{", "[")):
            raise ArgumentTypeError(f"{value!r} is not JSON: {error}") from None
        return name.replace("-", "_"), value
