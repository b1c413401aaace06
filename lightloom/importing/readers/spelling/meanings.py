"""What a response's label says that its values are."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from lightloom.importing.contract.files import Scale
from lightloom.importing.readers.spelling.headings import MAX_HEADING_CHARACTERS, split_heading
from lightloom.importing.readers.spelling.numbers import plain
from lightloom.importing.readers.spelling.units import folded
from lightloom.problems.responses import Quantity

_WORDS: dict[Quantity, re.Pattern[str]] = {
    "absorbance": re.compile(r"absor[bp](t?ance|tion|tivity)s?|abs|od"),
    "reflectance": re.compile(r"refle(ct|x)(ance|ion|ivity)s?|refl"),
    "transmittance": re.compile(r"transmi(ttance|ssion|ssivity|ttivity)s?|trans"),
}
_LETTERS: dict[str, Quantity] = {"a": "absorbance", "r": "reflectance", "t": "transmittance"}
_POLARIZATIONS = {"te": "TE", "tm": "TM", "s": "TE", "p": "TM"}
_SCALES: dict[Scale, str] = {
    "dB": r"(?<![a-z])db(20)?(?![a-z\d])",
    "percent": r"%|percent|pct",
    "fraction": r"\^ ?2|\*\* ?2|\|2|fraction",
    "optical_density": r"\bod\b|optical.density",
    "amplitude": r"\babs ?\(|\bmag|amplitude|\||linear",
}
_FILLER = re.compile(
    r"total|tot|ewfd\d*|emw\d*|ewbe\d*|percent|pct|db|db20|fraction|power|spectr(um|a)|pol"
    r"|mag|magnitude|amplitude|linear|coefficient|optical|density|au|re|real|im|imag|imaginary|part"
)
_PLAIN_UNIT = re.compile(
    r"|%.?|percent|db|od|abs|au|a\.u\.?|fraction|magnitude.*|mag|linear|re|im|real.*|imag.*|t[em]"
)
_PHASE = re.compile(r"phase|(?<![a-z])(arg|c?ang|deg|rad)(?![a-z])")
_PORT = r"([a-z_]*\d*)(?::(\d+)|\((\d+)\))?"
# S21, S2,1, S(Port2:1,Port1:1) and SZmin(1),Zmax(1).
_S_PARAMETER = re.compile(
    rf"(?<![a-z])s(?:t?\({_PORT}, ?{_PORT}\)|_?{_PORT},{_PORT}|_?(\d)(\d)(?!\d))"
)


@dataclass(frozen=True)
class Meaning:
    """Labels with equal meanings are the same signal, though perhaps on different scales.

    `quantity` and `scale` are None where the label does not say. `detail` is the rest of its
    words. An S-parameter has the `port` that is lit, and the mode that it `leaves` by. `part`
    marks one that is only a real or an imaginary part.
    """

    quantity: Quantity | None
    polarization: str = ""
    detail: str = ""
    port: str = ""
    leaves: str = ""
    part: str = ""
    scale: Scale | None = field(default=None, compare=False)
    words: tuple[str, ...] = field(default=(), compare=False)


def bare_label(label: str) -> str:
    """Drop what differs from run to run or says nothing: CST's run number, and an empty unit."""
    return re.sub(r" \(\d+\)| \[\]", "", plain(label[:MAX_HEADING_CHARACTERS]))


@lru_cache(maxsize=4096)
def read_meaning(label: str) -> Meaning:
    text, unit = folded(label), folded(split_heading(label)[1])
    if _PHASE.search(text) or "db10" in text or not _PLAIN_UNIT.fullmatch(unit):
        return Meaning("other", detail=text)
    scale = next((name for name, marks in _SCALES.items() if re.search(marks, text)), None)
    parts = re.search(r"(?<![a-z])(re|im)(al|ag|aginary)?(?![a-z])", text)
    part = parts[1] if parts else ""
    if match := _S_PARAMETER.search(re.sub(r"^s-parameter,.* (\d\d) component", r"s\1", text)):
        return _s_parameter(match, part, scale or "amplitude")

    spaced = re.sub(r"\babs ?\(|(\^|\*\*|\|) ?2|a\.u\.?", " ", text)
    words = re.findall(r"[^\W_]+", re.sub(r"\b([art])(total|te|tm|s|p)\b", r"\1 \2", spaced))
    words = [*words, "od"] if scale == "optical_density" and "od" not in words else words
    named = {
        word: name for name, known in _WORDS.items() for word in words if known.fullmatch(word)
    }
    rest = [w for w in words if w not in named and w not in _POLARIZATIONS]
    rest = [word for word in rest if not _FILLER.fullmatch(word)]
    # A letter alone is a quantity, but R_out and t1 are sizes.
    letters = [word for word in rest if word in _LETTERS]
    if letters and not named and (len(rest) == 1 or scale == "percent"):
        named = {letters[-1]: _LETTERS[letters[-1]]}
        rest.remove(letters[-1])
    polarization = next((_POLARIZATIONS[word] for word in words if word in _POLARIZATIONS), "")
    quantities = set(named.values())
    if len(quantities) > 1 or {"cross", "section"} <= set(rest) or "efficiency" in rest:
        return Meaning("other", detail=text)
    if "au" in words or "a.u" in text:
        if quantities != {"absorbance"}:
            return Meaning("other", detail=text)
        scale = "optical_density"
    quantity = quantities.pop() if quantities else None
    scale = scale or ("amplitude" if part else None)
    return Meaning(quantity, polarization, " ".join(rest), "", "", part, scale, tuple(words))


def _s_parameter(match: re.Match[str], part: str, scale: Scale) -> Meaning:
    if match[13]:
        leaves, out_mode, port, mode = match[13], "", match[14], ""
    else:
        groups = match.groups("")[:6] if match[1] is not None else match.groups("")[6:12]
        leaves, out_mode, port, mode = (
            groups[0],
            "".join(groups[1:3]),
            groups[3],
            "".join(groups[4:]),
        )
    quantity: Quantity = "reflectance" if leaves == port else "transmittance"
    channel = f"mode {mode}" if mode else ""
    return Meaning(quantity, channel, "", port or "1", f"{leaves}:{out_mode}", part, scale)


def titled_quantity(line: str) -> str:
    """Return the label in a line that only names a quantity, such as `Reflectance (%)`."""
    label = line.strip("#!\t ,;\"'").removeprefix("% ")
    if len(label) > 40 or (len(label) == 1 and label not in "RT"):
        return ""
    meaning = read_meaning(bare_label(label))
    is_title = meaning.quantity in _WORDS and not meaning.detail and not re.search("[,;\t]", label)
    return label if is_title or label in ("TE", "TM") else ""
