"""The web page. Its files need no API key: it asks for one when the API does."""

import mimetypes
from importlib.metadata import distribution
from pathlib import Path

from fastapi import APIRouter, Request, Response
from fastapi.staticfiles import StaticFiles

FOLDER = Path(__file__).parents[1] / "page"
PLOTLY = Path(str(distribution("plotly").locate_file("plotly/package_data/plotly.min.js")))
HEADERS = {
    # Plotly styles its plots inline, and draws heat maps as data: images.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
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


@router.get("/page/plotly.min.js")
def plotly(request: Request) -> Response:
    return _with_headers(_files.file_response(PLOTLY, PLOTLY.stat(), request.scope))


@router.get("/page/{path:path}")
async def page_file(path: str, request: Request) -> Response:
    return _with_headers(await _files.get_response(path, request.scope))


def _with_headers(response: Response) -> Response:
    response.headers.update(HEADERS)
    return response
