"""Touchstone files, through scikit-rf's parser. Its `Network` would try to unpickle a file."""

import io
import re
import warnings
from collections.abc import Iterable
from typing import IO, NamedTuple

import numpy as np

from lightloom.importing.readers import limits
from lightloom.importing.readers.containers.text import text_chunks
from lightloom.importing.readers.curves import Curves, Findings
from lightloom.importing.readers.spelling.headings import noted_parameters
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.values import Complexes, Floats

MAX_PORTS = 64
_EXTENSION = re.compile(r"\.(s(\d{1,4})p|ts)$", re.I)
_OPTIONS = re.compile(r"^[ \t]*#([^!\n]*)", re.M)
_RESISTANCE = re.compile(r"\br\s+(\S+)", re.I)
_REFERENCE = re.compile(r"^[ \t]*\[reference\]((?:[^\[!]|!.*)*+)", re.I | re.M)
_CST_PORT = re.compile(r'port \d+ = CST \w+ port (\w+) \("(\w*).*?"\)(?: mode (\d+))?', re.I)
_NOTED_IMPEDANCES = re.compile(r"! *port impedance((?:[ \t\d.e+-]|\n!(?= *[\d-]))++)", re.I)
_CHOICES = (("ghz", "hz", "khz", "mhz", "thz"), ("s", "y", "z", "g", "h"), ("ma", "db", "ri"))
_NUMBER = re.compile(r"[+-]?\d+\.?\d*(?:e[+-]?\d+)?", re.I)
_HZ = {"hz": 1, "khz": 1e3, "mhz": 1e6, "ghz": 1e9, "thz": 1e12}


class Network(NamedTuple):
    """`s` is [frequency, out, in], as written. `frequencies` are in the file's `unit`.

    The ports have `impedances_ohm`, which are their modes' own if `are_own`, as HFSS notes them.
    If not, they are the file's reference, which some solvers write as 50 whatever the ports are.
    """

    frequencies: Floats
    unit: str
    s: Complexes
    ports: list[str]
    impedances_ohm: list[float]
    are_own: bool
    comments: tuple[str, ...]

    @property
    def frequency_hz(self) -> Floats:
        return self.frequencies * _HZ[self.unit]

    def curves(self) -> list[Curves]:
        """Return one for each S-parameter."""
        shared = noted_parameters(self.comments)
        run = tuple(shared), np.array([list(shared.values())])
        return [
            Curves(f"S({out},{lit})", self.frequencies, self.unit, self.s[None, :, row, at], *run)
            for at, lit in enumerate(self.ports)
            for row, out in enumerate(self.ports)
        ]


def is_touchstone(file: IO[bytes], filename: str) -> bool:
    file.seek(0)
    options = re.search(rb"^# *[kMGT]?Hz +S +(MA|DB|RI)\b", file.read(2**14), re.I | re.M)
    return bool(options or _EXTENSION.search(filename))


def read_network(file: IO[bytes], filename: str, findings: Findings) -> Network:
    from skrf.io.touchstone import Touchstone  # type: ignore[import-untyped, unused-ignore]

    text = "".join(text_chunks(file, limits.MAX_PARSED_BYTES, findings))
    ports = _count_ports(text, filename)
    if not (options := _OPTIONS.search(text)):
        raise InvalidInputError("It has no option line. Add one, such as `# GHz S MA R 50`.")
    unit, form = _read_options(options[1])
    head = text[: options.start()]
    # scikit-rf needs every option, in order, and knows no THz. Its search for reference impedances
    # never ends if some are missing.
    plain = _REFERENCE.sub("", f"{head}# hz s {form} r 50{text[options.end() :]}")
    if not re.search(r"^[^!\n]*\.", plain, re.M):
        plain = re.sub(r"(?<=\d),(?=\d)", ".", plain)
    stream = io.StringIO(plain)
    stream.name = f"network.s{ports}p"
    with limits.refusing_damage("Touchstone file"), warnings.catch_warnings(action="ignore"):
        parsed = Touchstone(stream)
        if not len(parsed.f) or len(parsed.f) < (parsed.frequency_nb or 0):
            raise ValueError("frequencies are missing")
        if parsed.s_flat.shape[1] not in (ports**2, ports * (ports + 1) // 2):
            raise ValueError("its last row is cut short")
    if parsed.noise is not None and parsed.noise.shape[1] != 5:
        raise InvalidInputError("Its frequencies do not ascend, as Touchstone's must. Sort them.")
    noted = [f"{name or port}:{mode or 1}" for port, name, mode in _CST_PORT.findall(text)]
    names = _port_names(noted or parsed.port_names or (), parsed.rank)
    impedances = _impedances_ohm(text, options[1])
    return Network(parsed.f, unit, parsed.s, names, *impedances, tuple(head.splitlines()))


def _count_ports(text: str, filename: str) -> int:
    stated = re.findall(r"^[ \t]*\[number of ports\]\s+(\d{1,9})", text, re.I | re.M)
    extension = _EXTENSION.search(filename)
    if not (count := stated[-1] if stated else extension and extension[2]):
        raise InvalidInputError(
            "Only its name tells how many ports a Touchstone file has. End it in .s1p, .s2p, …"
        )
    limits.check_count(int(count), MAX_PORTS, "ports")
    return int(count)


def _read_options(line: str) -> tuple[str, str]:
    """Return the unit of frequency, and the form of the pairs."""
    words = _RESISTANCE.sub("", line).lower().split()
    if unknown := [w for w in words if w.isalpha() and not any(w in each for each in _CHOICES)]:
        raise InvalidInputError(f"{limits.listed(unknown)} is no Touchstone option. Correct it.")
    unit, kind, form = (next((w for w in words if w in each), each[0]) for each in _CHOICES)
    if kind != "s":
        raise InvalidInputError(f"It holds {kind.upper()}-parameters. Export S-parameters.")
    return unit, form


def _port_names(written: Iterable[str], count: int) -> list[str]:
    """The modes of one port are named 1:1 and 1:2. Any other ports are numbered."""
    names = [re.sub(r"[^\w:]", "", name[:80]) for name in written]
    is_named = all(re.fullmatch(r"[a-z_]*\d*:\d+", name, re.I) for name in names)
    if is_named and len(set(names)) == count and not all(name.endswith(":1") for name in names):
        return names
    return [str(number + 1) for number in range(count)]


def _impedances_ohm(text: str, options: str) -> tuple[list[float], bool]:
    if noted := _NOTED_IMPEDANCES.search(text):
        return list(map(float, _NUMBER.findall(noted[1])[::2])), True
    stated = _REFERENCE.search(text) or _RESISTANCE.search(options)
    numbers = _NUMBER.findall(re.sub("!.*", "", stated[1])) if stated else []
    return list(map(float, numbers)), False
