"""Arithmetic of parameters, such as `0.5 * (p - w)`. It is parsed, and never run as code."""

import operator
import re
from collections import deque
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from lightloom.problems.errors import InvalidInputError

MAX_EXPRESSION_LENGTH = 200

_NUMBER, _NAME = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?", r"[^\W\d]\w*"
_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv}


class _Operation(NamedTuple):
    symbol: str
    left: "_Node"
    right: "_Node"


_Node = float | str | _Operation


class Linear(NamedTuple):
    """A weighted sum of parameters, plus an offset."""

    weights: dict[str, float]
    offset: float

    def plus(self, other: "Linear", factor: float = 1.0) -> "Linear":
        names = self.weights | other.weights
        weights = {n: self.weights.get(n, 0) + factor * other.weights.get(n, 0) for n in names}
        return Linear({n: w for n, w in weights.items() if w}, self.offset + factor * other.offset)


def evaluate(expression: float | str, values: Mapping[str, Any]) -> Any:
    """Return a number or an expression's value. The values are NumPy arrays or tensors."""

    def value(node: _Node) -> Any:
        if isinstance(node, _Operation):
            return _OPERATORS[node.symbol](value(node.left), value(node.right))
        return values[node] if isinstance(node, str) else node

    return value(_tree(expression, values))


def names_in(expression: float | str, parameters: Collection[str]) -> list[str]:
    """Return the names that an expression uses, or refuse one that cannot be read."""

    def names(node: _Node) -> list[str]:
        if isinstance(node, _Operation):
            return names(node.left) + names(node.right)
        return [node] if isinstance(node, str) else []

    return names(_tree(expression, parameters))


def linear_form(expression: float | str, parameters: Collection[str]) -> Linear | None:
    """Return an expression as a weighted sum, unless it multiplies or divides by parameters."""

    def form(node: _Node) -> Linear | None:
        if not isinstance(node, _Operation):
            return Linear({node: 1.0}, 0.0) if isinstance(node, str) else Linear({}, node)
        left, right, zero = form(node.left), form(node.right), Linear({}, 0.0)
        if left is None or right is None:
            return None
        if node.symbol in "+-":
            return left.plus(right, 1 if node.symbol == "+" else -1)
        if not right.weights and (right.offset or node.symbol == "*"):
            return zero.plus(left, right.offset if node.symbol == "*" else 1 / right.offset)
        return zero.plus(right, left.offset) if node.symbol == "*" and not left.weights else None

    return form(_tree(expression, parameters))


def _tree(expression: float | str, parameters: Collection[str]) -> _Node:
    """A parameter's name may be any text, so the whole of an expression is first tried as one."""
    if isinstance(expression, str) and expression not in parameters:
        return _parse(expression)
    return expression


@lru_cache(maxsize=4096)
def _parse(text: str) -> _Node:
    tokens = deque(re.findall(rf"{_NUMBER}|{_NAME}|\S", text))

    def unreadable() -> InvalidInputError:
        place = f"at {tokens[0]!r}" if tokens else "at its end"
        return InvalidInputError(
            f"{text!r} cannot be read {place}. Use numbers, parameters, + - * / and brackets."
        )

    def join(symbol: str, left: _Node, right: _Node) -> _Node:
        if symbol == "/" and right == 0:
            raise InvalidInputError(f"{text!r} divides by zero.")
        if isinstance(left, float) and isinstance(right, float):
            return float(_OPERATORS[symbol](left, right))
        return _Operation(symbol, left, right)

    def total() -> _Node:
        node = product()
        while tokens and tokens[0] in ("+", "-"):
            node = join(tokens.popleft(), node, product())
        return node

    def product() -> _Node:
        node = factor()
        while tokens and tokens[0] in ("*", "/"):
            node = join(tokens.popleft(), node, factor())
        return node

    def factor() -> _Node:
        if not tokens or not re.fullmatch(rf"{_NUMBER}|{_NAME}|[-+(]", tokens[0]):
            raise unreadable()
        token = tokens.popleft()
        if token in ("+", "-"):
            return join(token, 0.0, factor())
        if token != "(":
            return float(token) if re.fullmatch(_NUMBER, token) else token
        node = total()
        if not tokens or tokens[0] != ")":
            raise unreadable()
        tokens.popleft()
        return node

    tree = total()
    if tokens:
        raise unreadable()
    return tree
