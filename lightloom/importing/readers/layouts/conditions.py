"""Columns whose values tell the responses of one run apart, such as TE and TM, or an angle."""

from dataclasses import replace

import numpy as np

from lightloom.importing.readers.curves import Curves, Findings
from lightloom.importing.readers.limits import check_count, listed
from lightloom.importing.readers.numerics import first_rows, number_alike
from lightloom.importing.readers.spelling.headings import find_named, unknown_name
from lightloom.importing.readers.spelling.meanings import POLARIZATIONS
from lightloom.importing.readers.spelling.numbers import plain
from lightloom.importing.readers.tables.blocks import Table
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.responses import MAX_RESPONSES
from lightloom.problems.values import Flags


def without_words(table: Table, findings: Findings) -> tuple[Table, dict[str, Flags | slice]]:
    """Return the columns of numbers, and the rows of each condition that the words give."""
    if table.skipped:
        findings.warn(f"Text between the rows is left out: {listed(table.skipped, 3)}.")
    named = table.find(findings.answers.conditions)
    conditions: dict[str, Flags | slice] = {"": slice(None)}
    kept = []
    for place, (heading, column) in enumerate(zip(table.headings, table.columns, strict=True)):
        words = list(dict.fromkeys(table.words.get(place, ())))
        if not np.isnan(column).all():
            kept.append(place)
            if others := listed(filter(None, words), 3):
                findings.warn(f"Cells that are no numbers count as missing: {others}.")
        elif (
            place in named or {"TE", "TM"} & {word.upper() for word in words} or {*words} == {*"sp"}
        ):
            findings.conditions.add(heading)
            own = _by_word(table, place, words, is_named=place in named)
            check_count(len(conditions) * len(own), MAX_RESPONSES, "conditions")
            pairs = {
                f"{earlier} {name}".strip(): rows if isinstance(before, slice) else rows & before
                for earlier, before in conditions.items()
                for name, rows in own.items()
            }
            conditions = {name: rows for name, rows in pairs.items() if rows.any()}
        elif place in table.find(findings.answers.parameters):
            raise InvalidInputError(
                f"{listed([heading])} has no numbers. Name it in `conditions`.", "parameters"
            )
        else:
            why = "as text that `conditions` does not name" if words else "as empty"
            findings.leave_out([table.name(place)], why)
    return table.with_columns(kept), conditions


def _by_word(table: Table, place: int, words: list[str], *, is_named: bool) -> dict[str, Flags]:
    check_count(len(words), MAX_RESPONSES, "conditions")
    rows: dict[str, Flags] = {}
    for word in words or [""]:
        says = table.words.get(place, np.array([""])) == word
        if not (name := POLARIZATIONS.get(word.lower(), plain(word) * is_named)):
            fault = (
                f"has no {listed([table.headings[place]])}"
                if is_named
                else "says neither TE nor TM"
            )
            raise InvalidInputError(f"Row {says.argmax() + 1} of its numbers {fault}. Correct it.")
        rows[name] = says | rows.get(name, False)
    return rows


def by_condition(curves: list[Curves], findings: Findings) -> list[Curves]:
    """Split the runs by each parameter that is named as a condition."""
    headings = [f"{name} ({unit})" for name, unit in {x for c in curves for x in c.parameters}]
    for name in findings.answers.conditions:
        if not find_named([name], known := [*headings, *findings.conditions]):
            raise unknown_name(name, [each.removesuffix(" ()") for each in known], "conditions")
    result = []
    for each in curves:
        own = [f"{name} ({unit})" for name, unit in each.parameters]
        if not (places := find_named(findings.answers.conditions, own)):
            result.append(each)
            continue
        varied = each.with_only([place for place in range(len(own)) if place not in places])
        numbers = number_alike(each.designs.T[places], len(each.designs))
        check_count(numbers.max() + 1, MAX_RESPONSES, "conditions")
        for number, first in enumerate(each.designs[first_rows(numbers)]):
            said = ["{0} {2:.9g} {1}".format(*each.parameters[at], first[at]) for at in places]
            condition = " ".join(" ".join([each.condition, *said]).split())
            result.append(replace(varied.with_runs(numbers == number), condition=condition))
    return result
