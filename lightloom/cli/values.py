"""Read the values of options. Each function is a `type` for argparse."""

import json
import math
import re
from argparse import ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import Any

PLOT_SUFFIXES = (".png", ".svg", ".pdf")
PROBLEM_SUFFIXES = (".json", ".yaml", ".yml")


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


def numbers(text: str, example: str, *counts: int) -> list[float]:
    if len(parts := text.split(":")) not in counts:
        raise ArgumentTypeError(f"{text!r} is not of the form {example}")
    return list(map(number, parts))


def parameter(text: str) -> tuple[str, float]:
    name, value = named(text, "w=108")
    return name, number(value)


def band(limits: list[str], text: str) -> dict[str, Any]:
    example = "530:550=0.7" + ":0.8" * (len(limits) - 1)
    span, levels = named(text, example)
    *responses, start, end = ["", *span.rsplit(":", 2)]
    if not responses:
        raise ArgumentTypeError(f"{text!r} is not of the form {example}")
    names = responses[-1].split(",")
    return {
        "start": number(start),
        "end": number(end),
        "response": names if len(names) > 1 else names[0] or None,
    } | dict(zip(limits, numbers(levels, example, len(limits)), strict=True))


def error(text: str) -> tuple[str, dict[str, float]]:
    name, sigma = named(text, "w=5 or h1=3%")
    if sigma.endswith("%"):
        return name, {"relative": number(sigma[:-1]) / 100}
    return name, {"absolute": number(sigma)}


def problem(text: str) -> Any:
    """Return an id as it is, or the definition in a file."""
    if (path := Path(text).expanduser()).suffix.lower() not in PROBLEM_SUFFIXES:
        return text
    try:
        content = path.read_bytes()
        fields = json.loads(content) if path.suffix.lower() == ".json" else _from_yaml(content)
    except OSError as fault:
        raise ArgumentTypeError(f"{text}: {fault.strerror}") from None
    except (ValueError, RecursionError) as fault:
        raise ArgumentTypeError(f"{text} cannot be read: {' '.join(str(fault).split())}") from None
    if not isinstance(fields, dict):
        raise ArgumentTypeError(f"{text} holds no problem's fields, such as `simulator`")
    return fields


def _from_yaml(content: bytes) -> Any:
    import yaml  # Few commands need it.

    class Loader(yaml.SafeLoader):
        """It reads 1e-3 as a number, which YAML 1.1 takes for text."""

    exponent = re.compile(r"^[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$")
    Loader.add_implicit_resolver("tag:yaml.org,2002:float", exponent, list("-+.0123456789"))
    try:
        # Through JSON, so that it holds nothing that a request cannot.
        return json.loads(json.dumps(yaml.load(content, Loader), default=str))
    except (yaml.YAMLError, TypeError) as fault:
        raise ValueError(fault) from None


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
    except ValueError as fault:
        if value.startswith(("{", "[")):
            raise ArgumentTypeError(f"{value!r} is not JSON: {fault}") from None
        return name.replace("-", "_"), value
