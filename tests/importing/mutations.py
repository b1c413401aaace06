"""Damage a file in the terms of its own format, so that the damage reaches past its parser."""

import io
import json
import re
from contextlib import suppress

import numpy as np

from tests.importing.helpers import unzipped, zipped

WORDS = [*',;\t \n"#%=-.0(![', "", "nan", "1e999", "1e-320", "1e300", "-1", "2i", "TE", "\0", "λ"]
WORDS += ["w=1", "1 nm", "5%", "1,234", "total", "true", "9" * 30, "R", "dB", "wl", "mask", "²"]
WORDS += ["x" * 400, " (" + "m" * 90 + ")"]
LEAVES = [None, True, 0, -1, 1.5, 1e300, 10**9, "", "\ud800", [], {}, [[]], [0], float("nan")]
NAMES = ["mask", "params", "x", "f", "wl_nm", "R", "geometry", "amplitude", "theta", "names"]
ARRAY_EDITS = [
    lambda a: a.T,
    lambda a: a[None],
    lambda a: a.ravel(),
    lambda a: a.ravel()[:0],
    lambda a: a[..., :0],
    lambda a: a[..., :1],
    lambda a: a[:1],
    lambda a: a[1:],
    lambda a: a.ravel()[0],
    lambda a: np.stack([a, a], -1),
    lambda a: np.full(a.shape, np.nan),
    lambda a: np.where(np.arange(a.size).reshape(a.shape) == 1, np.inf, a),
    *(lambda a, factor=factor: a * factor for factor in (0, -1, 1j, 1e300, 1e-300)),
    *(lambda a, kind=kind: a.astype(kind) for kind in ("?", "u1", ">f2", "g", "U", "S", "O", "V8")),
]


def mutated(content, rng):
    if rng.random() > 0.05:
        # An edit that does not fit, or finds the file already broken, falls back on its bytes.
        with suppress(Exception), np.errstate(all="ignore"):
            return _edit_for(content)(content, rng)
    place = rng.randrange(len(content) + 1)
    return content[:place] + rng.randbytes(1) + content[place + rng.choice([0, 1, 1, 1, 10**9]) :]


def _edit_for(content):
    if content.startswith(b"PK"):
        return _zip
    if content.startswith(b"\x93NUMPY"):
        return _array
    return _model if content[8:10] == b'{"' else _text


def _text(content, rng):
    lines = content.decode().splitlines(keepends=True)
    at = rng.randrange(len(lines))
    match rng.randrange(8):
        case 0:
            del lines[at : at + rng.choice([1, 2, 999])]
        case 1:
            lines.insert(at, rng.choice(lines))
        case 2:  # Enough to be read in bulk.
            lines += lines[at:] * (6000 // len("".join(lines[at:])))
        case 3:
            word = rng.choice(re.findall(r"[\w.]+", lines[at]))
            return content.replace(word.encode(), rng.choice(WORDS).encode())
        case _:
            tokens = re.findall(r"[\w.+-]+|[^\w]", lines[at])
            place = rng.randrange(len(tokens))
            tokens[place : place + rng.randrange(2)] = [rng.choice(WORDS)]
            lines[at] = "".join(tokens)
    return "".join(lines).encode()


def _zip(content, rng):
    members = unzipped(content)
    name = rng.choice([each for each in members if "sheet" in each] or list(members))
    match rng.randrange(8):
        case 0:
            del members[name]
        case 1:
            members[f"{rng.choice(NAMES)}.npy"] = members[name]
        case _:
            members[name] = mutated(members[name], rng)
    return zipped(members)


def _array(content, rng):
    array, buffer = np.load(io.BytesIO(content)), io.BytesIO()
    if str(array).startswith("{"):
        np.save(buffer, json.dumps(_json(json.loads(str(array)), rng)))
    elif rng.random() < 0.1:
        shape = rng.choice([(10**12,), (-1, 4), (0, 10**12), (10**4, 10**4), ()])
        header = {"descr": array.dtype.str, "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(buffer, header)
        buffer.write(array.tobytes())
    else:
        np.save(buffer, rng.choice(ARRAY_EDITS)(array))
    return buffer.getvalue()


def _model(content, rng):
    end = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:end])
    if rng.random() < 0.8:
        card = _json(json.loads(header["__metadata__"]["card"]), rng)
        header["__metadata__"]["card"] = json.dumps(card)
    else:
        tensor = header[rng.choice(list(header))]
        tensor |= rng.choice([{"dtype": "I32"}, {"dtype": "U16"}, {"shape": tensor["shape"][::-1]}])
    text = json.dumps(header).encode()
    return len(text).to_bytes(8, "little") + text + content[end:]


def _json(value, rng):
    if not value or not isinstance(value, dict | list):
        return rng.choice(LEAVES)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if (chance := rng.random()) < 0.1:
        del value[key]
    else:
        value[key] = _json(value[key] if chance > 0.2 else None, rng)
    return value
