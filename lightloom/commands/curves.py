"""One response or several, treated alike."""

from lightloom.commands.text import quantity_title
from lightloom.domain.values import Floats


def by_name(values: Floats | dict[str, Floats] | None, quantity: str) -> dict[str, Floats]:
    """A model's only response goes by the name of its quantity."""
    if values is None:
        return {}
    return values if isinstance(values, dict) else {quantity_title(quantity): values}
