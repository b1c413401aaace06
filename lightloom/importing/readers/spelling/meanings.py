"""What a response's label says that its values are. It says so only if all of it is understood."""

import re
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import cast, get_args

from lightloom.importing.contract.files import Scale
from lightloom.importing.readers.spelling.headings import MAX_HEADING_CHARACTERS, split_heading
from lightloom.importing.readers.spelling.numbers import folded, plain
from lightloom.problems.responses import Quantity

_WORDS: dict[Quantity, re.Pattern[str]] = {
    "absorbance": re.compile(r"absor[bp](t?ance|tion|tivity)s?|abs|od"),
    "reflectance": re.compile(r"refle(ct|x)(ance|ion|ivity|ed)s?|refl"),
    "transmittance": re.compile(r"transmi(ttance|ssion|ssivity|ttivity|tted)s?|trans"),
}
_LETTERS: dict[str, Quantity] = {"a": "absorbance", "r": "reflectance", "t": "transmittance"}
PHASE_OF: dict[Quantity | None, Quantity] = {
    "reflectance": "reflection_phase",
    "transmittance": "transmission_phase",
}
POLARIZATIONS = {"te": "TE", "tm": "TM", "s": "TE", "p": "TM"}
# The words that say in which form the values are written.
_FORMS = {
    "dB": "db|db20",
    "percent": "%|percent|pct",
    "fraction": "squared|fraction",
    "optical_density": "od",
    "amplitude": "mag|magnitude|amplitude|amp|linear",
    "re": "re|real",
    "im": "im|imag|imaginary",
    "phase": "phases?|phs|arg|c?ang",
}
_FILLER = re.compile(
    r"total|tot|ewfd\d*|emw\d*|ewbe\d*|power|spectr(um|a)|pol|coefficient|part|order|deg(rees?)?|°"
    r"|rad(ians?)?|parameters?|setup\d|sweep|values?|data|of"
)
# What tells two columns of one quantity apart, and changes nothing else: T(-1), or R at 30 deg.
_QUALIFIER = re.compile(
    r"[(\[] ?[-+]?\d+(?:, ?[-+]?\d+)? ?[)\]]|(?<=[a-z_])[-+]\d\b|(?:at )?-?[\d.]+ ?(?:deg|°)"
    r"|(?:order|column|sample|port|mode|layer|point)[_: ]*[-+np]?\d+(?:_[np]?\d+)?"
    r"|(?<![a-z])(?:meas(?:ured)?|sim(?:ulated)?|exp(?!\()|target|mean|avg|specular|diffuse)(?![a-z])"
)
_ARITHMETIC = re.compile(r"[*+^]|^-|\d ?-|- ?\d|/(?! ?(%|db|abs|arg|mag|re\b|im\b|deg|rad))")
# In brackets after a name: a form, an order, or words. Anything else is a unit of another quantity.
_NO_UNIT = re.compile(r"|%.?|db|od|abs|a\.?u\.?|mag|re|im|t[em]|deg|rad|[-+\d, ]+|[a-z ,-]{4,}")
_PORT = r"([a-z_]*\d*)(?::(\d+)|\((\d+)\))?"
# S21, S2,1, S(Port2:1,Port1:1) and SZmin(1),Zmax(1).
_S_PARAMETER = re.compile(
    rf"(?<![a-z])s(?:t?\({_PORT}, ?{_PORT}\)|_?{_PORT},{_PORT}|_?(\d)(\d)(?!\d))"
)
# Other spellings of the words above, and words that are written together.
_RESPELLINGS = {
    r"^s-parameter,.* (\d\d) component": r"s\1",
    r"(\^ ?|\*\* ?|(?<=[|)]))2(?![\d.])": " squared ",
    r"\babs ?\(|\babs_?(?=s\d)|\||(?<=/)abs\b": " mag ",
    r"\b(db|mag|re|im|arg|phase)(?=s\d)": r"\1 ",
    r"\bangle(?=\()": "phase",
    r"optical.density": "od",
    r"[(\[]0 ?- ?1[)\]]": " fraction ",
    r"\b([art])(total|order|port|te|tm|s|p)(?![a-z])": r"\1 \2",
}
_STATED = re.compile(rf"(?:(.+): )?({'|'.join(get_args(Quantity))})")


@dataclass(frozen=True)
class Meaning:
    """Labels with equal meanings are the same signal, though perhaps on different scales.

    `quantity` and `scale` are None where the label does not say. `detail` is the rest of its
    words, and unless it `is_sure` they may change its meaning. An S-parameter has the `port` that
    is lit, and the mode that it `leaves` by. `part` is `re`, `im` or `phase` for only that part.
    lightloom's own downloads state each response's `name`.
    """

    quantity: Quantity | None
    polarization: str = ""
    detail: str = ""
    port: str = ""
    leaves: str = ""
    part: str = ""
    name: str | None = None
    scale: Scale | None = field(default=None, compare=False)
    words: tuple[str, ...] = field(default=(), compare=False)
    is_sure: bool = field(default=True, compare=False)

    @property
    def is_optical(self) -> bool:
        """Whether it is a power or a phase."""
        return self.quantity not in (None, "other") or self.part == "phase"


def bare_label(label: str) -> str:
    """Drop what differs from run to run or says nothing: CST's run number, and an empty unit.

    A 0 is an order, unless CST's `[Magnitude]` or the like follows it.
    """
    label = plain(label[:MAX_HEADING_CHARACTERS])
    return label if is_stated(label) else re.sub(r" \((?!0\)(?! ?[\[/]))\d+\)| \[\]", "", label)


def may_be_size(heading: str) -> bool:
    """`R` is also a radius, `t` a thickness and `OD` an outer diameter."""
    return heading.lower() in (*_LETTERS, "od")


def is_stated(label: str) -> bool:
    """Say whether a label is as lightloom writes it. `absorbance` alone is anyone's."""
    return bool(_STATED.fullmatch(label)) and label not in _WORDS


@lru_cache(maxsize=4096)
def read_meaning(label: str) -> Meaning:
    if is_stated(label):
        name, _, stated = label.rpartition(": ")
        part = "phase" * stated.endswith("phase")
        return Meaning(cast(Quantity, stated), part=part, name=name, scale="fraction")
    text, unit = folded(label), folded(split_heading(label)[1])
    other, unknown = Meaning("other", detail=text), Meaning(None, detail=text, is_sure=False)
    if not _NO_UNIT.fullmatch(unit) or re.search(
        r"db10|cross.section|efficiency|\b(count|arb)", text
    ):
        return other
    text, is_arbitrary = re.subn(r"\ba\.?u\b\.?", " ", text)
    for spelling, usual in _RESPELLINGS.items():
        text = re.sub(spelling, usual, text)
    networks = list(_S_PARAMETER.finditer(text))
    qualifiers = _QUALIFIER.findall(text := _S_PARAMETER.sub(" ", text))
    if len(networks) > 1 or _ARITHMETIC.search(text := _QUALIFIER.sub(" ", text)):
        return unknown

    words = re.findall(r"[^\W_]+|[%°]", text)
    forms = {form for form, marks in _FORMS.items() for word in words if re.fullmatch(marks, word)}
    named = {
        word: name for name, known in _WORDS.items() for word in words if known.fullmatch(word)
    }
    known = re.compile("|".join([*_FORMS.values(), *POLARIZATIONS, *named, _FILLER.pattern]))
    rest = [word for word in words if not known.fullmatch(word)]
    # A letter alone is a quantity, but R_out and t1 are sizes.
    letters = [word for word in rest if word in _LETTERS]
    if letters and not named and (len(rest) == 1 or "percent" in forms):
        named = {letters[-1]: _LETTERS[letters[-1]]}
        rest.remove(letters[-1])
    quantities = set(named.values())
    if is_arbitrary and quantities == {"absorbance"}:  # Absorbance units.
        forms.add("optical_density")
    elif is_arbitrary or (unit in ("deg", "rad") and "phase" not in forms and not qualifiers):
        return other
    parts, scales = forms & {"re", "im", "phase"}, forms - {"re", "im", "phase", "amplitude"}
    if len(quantities) > 1 or len(parts) + len(scales) > 1:
        return unknown

    # |r| is an amplitude, but solvers also write a power as its `Magnitude`.
    is_amplitude = networks or parts or "amplitude" in words or re.search(r"[|(][rt]\b", label)
    scale = next(iter(scales), "amplitude" if is_amplitude and (forms or networks) else None)
    is_doubtful = rest and (named or parts or re.search(r"\b[rt]\d*\b", " ".join(rest)))
    is_squared_power = "squared" in words and "amplitude" not in forms and not networks
    meaning = Meaning(
        next(iter(quantities), None),
        next((POLARIZATIONS[word] for word in words if word in POLARIZATIONS), ""),
        " ".join(qualifiers + rest),
        part="".join(parts),
        scale=cast(Scale | None, scale),
        words=(*words, *forms),
        is_sure=not is_doubtful and not is_squared_power,
    )
    if networks:
        meaning = _s_parameter(networks[0], meaning)
        return unknown if rest or quantities - {meaning.quantity} else meaning
    return meaning


def _s_parameter(match: re.Match[str], meaning: Meaning) -> Meaning:
    if match[13]:
        leaves, out_mode, port, mode = match[13], "", match[14], ""
    else:
        own = match.groups("")[:6] if match[1] is not None else match.groups("")[6:12]
        leaves, out_mode, port, mode = own[0], "".join(own[1:3]), own[3], "".join(own[4:])
    return replace(
        meaning,
        quantity="reflectance" if leaves == port else "transmittance",
        polarization=f"mode {mode}" if mode else meaning.polarization,
        port=port or "1",
        leaves=f"{leaves}:{out_mode}",
    )


def titled(label: str, title: str) -> str:
    """Add a title's quantity, polarization or scale to a label that lacks one."""
    own, said = read_meaning(label), read_meaning(title)
    if (said.polarization and not own.polarization) or (said.quantity and not own.quantity):
        return f"{title} {label}".strip()
    is_scaled = said.scale in ("percent", "dB") and said.quantity == own.quantity
    return f"{label} ({said.scale})" if label and is_scaled and not own.scale else label


def in_unit(label: str, unit: str) -> str:
    """Add the unit that a comment gives the values to a label that has none."""
    own = read_meaning(label)
    is_open = own.scale in (None, "amplitude") and not own.part and not split_heading(label)[1]
    return f"{label} ({unit})".strip() if unit and is_open else label


def titled_quantity(line: str) -> str:
    """Return the label in a line that only names a quantity, such as `Reflectance (%)`."""
    if stated := re.search(r"\bpol[a-z]{0,9} ?= ?(T[EM])\b", line, re.I):
        return stated[1].upper()
    label = line.strip("#!\t ,;\"'").removeprefix("% ")
    if len(label) > 40 or (len(label) == 1 and label not in "RT"):
        return ""
    meaning = read_meaning(bare_label(label))
    is_title = meaning.quantity in _WORDS and not meaning.detail and not re.search("[,;\t]", label)
    return label if is_title or label in ("TE", "TM") else ""
