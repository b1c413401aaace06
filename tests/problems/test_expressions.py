import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightloom.problems.errors import InvalidInputError
from lightloom.problems.expressions import evaluate, linear_form, names_in

VALUES = {"p": np.float64(400), "w": np.float64(100), "lambda": np.float64(8), "a-b": np.float64(3)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.5 * p", 200),
        ("p - w - 50", 250),
        ("p / w / 2", 2),
        ("-(p - w) * 2 + +1e3", 400),
        ("p - 2 * (w + .5)", 199),
        ("lambda / 4", 2),
        ("a-b", 3),
        ("12", 12),
    ],
)
def test_arithmetic_has_its_usual_order(text, expected):
    assert evaluate(text, VALUES) == expected


@pytest.mark.parametrize(
    "text", ["p ** 2", "2 p", "(p", "p)", "p +", "abs(p)", "p.real", "1/0", "p / (2 - 2)", "p; w"]
)
def test_anything_else_is_refused(text):
    with pytest.raises(InvalidInputError):
        names_in(text, VALUES)


def test_only_weighted_sums_have_a_linear_form():
    assert linear_form("(p - w) / 2 + 3 * w - 1", VALUES) == ({"p": 0.5, "w": 2.5}, -1)
    assert linear_form("p * w", VALUES) is None
    assert linear_form("1 / p", VALUES) is None
    assert linear_form("w / (p - p)", VALUES) is None


@given(st.lists(st.sampled_from([*"pw()+-*/ .e1209", "1e308", "²", "٣"]), max_size=24).map("".join))
def test_any_text_is_read_or_refused_and_its_linear_form_agrees(text):
    try:
        names = names_in(text, VALUES)
    except InvalidInputError:
        return
    if set(names) <= VALUES.keys() and (form := linear_form(text, VALUES)):
        with np.errstate(all="ignore"):
            value = evaluate(text, VALUES)
        if abs(value) < 1e100:
            total = form.offset + sum(w * VALUES[name] for name, w in form.weights.items())
            assert value == pytest.approx(total, abs=1e-6)


def test_the_deepest_nesting_that_fits_is_read():
    assert evaluate("(" * 99 + "p" + ")" * 99, VALUES) == 400
    assert evaluate("-" * 199 + "p", VALUES) == -400
