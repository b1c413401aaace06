"""Answers that are files."""


def attachment(name: str) -> dict[str, str]:
    """Return the header that names a download. The name is an id, never users' text."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}
