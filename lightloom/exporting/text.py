"""Any value as text that is safe to show. It loads no NumPy, which `serve` must first set up."""


def printable(text: object) -> str:
    """Spell out control characters, so that a name cannot command a terminal."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))


def cell(value: object) -> str:
    if value is None:
        return "–"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{value:.5g}" if isinstance(value, float) else printable(value)
