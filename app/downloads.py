"""Answers that are files."""

from fastapi import Response


def attachment(name: str) -> dict[str, str]:
    """Return the header that names a download. The name is an id, never users' text."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def gds_file(content: bytes) -> Response:
    return Response(content, 200, attachment("layout.gds"), "application/octet-stream")
