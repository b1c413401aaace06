"""Answers that are files."""

from typing import Any

from fastapi import Response

BINARY, CSV, PNG, ZIP = "application/octet-stream", "text/csv", "image/png", "application/zip"


def answers_with(*media_types: str) -> dict[int | str, dict[str, Any]]:
    """Return the `responses` that tell /docs which files a route gives."""
    return {200: {"content": {media_type: {} for media_type in media_types}}}


def attachment(name: str) -> dict[str, str]:
    """Return the header that names a download. The name is an id, never users' text."""
    return {"Content-Disposition": f'attachment; filename="{name}"'}


def gds_file(content: bytes) -> Response:
    return Response(content, 200, attachment("layout.gds"), BINARY)


def csv_file(name: str, text: str) -> Response:
    return Response(text, 200, attachment(f"{name}.csv"), CSV)
