"""The web page. Its files need no API key: it asks for one when the API does."""

import mimetypes
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

FOLDER = Path(__file__).parents[1] / "page"
HEADERS = {
    # A study's figures are fetched with the key, and so shown from blob: addresses.
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",  # Revalidate, so that an upgrade never mixes old and new modules.
}

# Windows' registry may call a script text/plain, which browsers refuse to run.
mimetypes.add_type("text/javascript", ".js")

router = APIRouter(include_in_schema=False)
_files = StaticFiles(directory=FOLDER)


@router.get("/")
async def index(request: Request) -> Response:
    return await page_file("index.html", request)


@router.get("/page/{path:path}")
async def page_file(path: str, request: Request) -> Response:
    response = await _files.get_response(path, request.scope)
    response.headers.update(HEADERS)
    return response
