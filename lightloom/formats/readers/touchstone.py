"""Touchstone files, through scikit-rf's parser. Its `Network` would try to unpickle a file."""

import io
import re
import warnings
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from lightloom.domain.errors import InvalidInputError
from lightloom.domain.values import Floats
from lightloom.formats.readers import limits
from lightloom.formats.readers.curves import Curves
from lightloom.formats.readers.layouts import noted_parameters
from lightloom.formats.readers.text import text_chunks

MAX_PORTS = 64
_EXTENSION = re.compile(r"\.(s(\d{1,4})p|ts)$", re.I)
_OPTIONS = re.compile(r"^[ \t]*#([^!\n]*)", re.M)
_CHOICES = (("ghz", "hz", "khz", "mhz", "thz"), ("s", "y", "z", "g", "h"), ("ma", "db", "ri"))
_NUMBER = re.compile(r"[+-]?\d+\.?\d*(?:e[+-]?\d+)?", re.I)
_HZ = {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9, "thz": 1e12}


def is_touchstone(file: IO[bytes], filename: str) -> bool:
    file.seek(0)
    options = re.search(rb"^# *[kMGT]?Hz +S +(MA|DB|RI)\b", file.read(2**14), re.I | re.M)
    return bool(options or _EXTENSION.search(filename))


def read_network(file: IO[bytes], filename: str) -> tuple[Floats, NDArray[np.complex128]]:
    """Return the frequencies in Hz, and s[frequency, out, in] as written, not renormalised."""
    network, unit, _ = _parse(file, filename)
    return network.f * _HZ[unit], network.s


def stated_impedances_ohm(file: IO[bytes]) -> tuple[list[float], bool]:
    """Return the ports' impedances, and whether they are the modes' own, as HFSS notes them.

    If not, they are the file's reference, which many solvers write as 50 whatever the ports are.
    """
    text = "".join(text_chunks(file, limits.MAX_PARSED_BYTES))
    if noted := re.search(
        r"^!\s*port impedance((?:[ \t\d.e+-]|\r?\n!(?=\s*[\d-]))+)", text, re.I | re.M
    ):
        return list(map(float, _NUMBER.findall(noted[1])[::2])), True
    stated = re.search(r"^[ \t]*\[reference\]([^\[!]*)", text, re.I | re.M)
    stated = stated or re.search(r"^[ \t]*#[^!\n]*\br\s+(\S+)", text, re.I | re.M)
    return list(map(float, _NUMBER.findall(stated[1]))) if stated else [], False


def network_curves(file: IO[bytes], filename: str) -> list[Curves]:
    network, unit, comments = _parse(file, filename)
    # HFSS names the modes of one port 1:1 and 1:2. What returns in either is reflected.
    ports = [re.sub(r"[^\w:]", "", name) for name in network.port_names or ()]
    is_named = all(re.fullmatch(r"[a-z_]*\d*:\d+", name, re.I) for name in ports)
    if not is_named or len(set(ports)) != network.rank or all(p.endswith(":1") for p in ports):
        ports = [str(number + 1) for number in range(network.rank)]
    shared = noted_parameters(comments)
    parameters, designs = tuple(shared), np.array([list(shared.values())])
    return [
        Curves(f"S({out},{lit})", network.f, unit, network.s[None, :, o, i], parameters, designs)
        for i, lit in enumerate(ports)
        for o, out in enumerate(ports)
    ]


def _parse(file: IO[bytes], filename: str) -> tuple[Any, str, tuple[str, ...]]:
    """Return the network with frequencies in the file's unit, that unit, and the comments."""
    from skrf.io.touchstone import Touchstone  # type: ignore[import-untyped, unused-ignore]

    text = "".join(text_chunks(file, limits.MAX_PARSED_BYTES))
    extension = _EXTENSION.search(filename)
    stated = re.findall(r"^[ \t]*\[number of ports\]\s+(\d{1,9})", text, re.I | re.M)
    if not stated and not (extension and extension[2]):
        raise InvalidInputError(
            "Only its name tells how many ports a Touchstone file has. End it in .s1p, .s2p, …"
        )
    ports = int(stated[-1] if stated else extension[2] if extension else 0)
    limits.check_count(ports, MAX_PORTS, "ports")
    if not (options := _OPTIONS.search(text)):
        raise InvalidInputError("It has no option line. Add one, such as `# GHz S MA R 50`.")
    # scikit-rf needs every option, in order, and knows no THz.
    words = re.sub(r"\br\s+(\S+)", "", options[1].lower()).split()
    if unknown := [w for w in words if w.isalpha() and not any(w in each for each in _CHOICES)]:
        raise InvalidInputError(f"{limits.listed(unknown)} is no Touchstone option. Correct it.")
    unit, kind, form = (next((w for w in words if w in each), each[0]) for each in _CHOICES)
    if kind != "s":
        raise InvalidInputError(f"It holds {kind.upper()}-parameters. Export S-parameters.")
    comments = tuple(text[: options.start()].splitlines())
    text = f"{text[: options.start()]}# hz s {form} r 50{text[options.end() :]}"
    # Its search for reference impedances never ends if some are missing, and they are not needed.
    text = re.sub(r"^[ \t]*\[reference\][^\[]*", "", text, flags=re.I | re.M)
    text = (
        re.sub(r"(?<=\d),(?=\d)", ".", text) if not re.search(r"^[^!\n]*\.", text, re.M) else text
    )
    stream = io.StringIO(text)
    stream.name = f"network.s{ports}p"
    with limits.refusing_damage("Touchstone file"), warnings.catch_warnings(action="ignore"):
        network = Touchstone(stream)
        if not len(network.f) or len(network.f) < (network.frequency_nb or 0):
            raise ValueError("frequencies are missing")
        if network.s_flat.shape[1] not in (ports**2, ports * (ports + 1) // 2):
            raise ValueError("its last row is cut short")
    if network.noise is not None and network.noise.shape[1] != 5:
        raise InvalidInputError("Its frequencies do not ascend, as Touchstone's must. Sort them.")
    return network, unit, comments
