"""`lightloom serve` with one more route, which reads a JSON body and does nothing."""

import sys
from typing import Any

from fastapi import FastAPI

from lightloom.app import main
from lightloom.cli import main as cli
from lightloom.settings import Settings

create_app = main.create_app


def create_app_with_empty_route(settings: Settings) -> FastAPI:
    app = create_app(settings)

    @app.post("/empty")
    async def empty(body: dict[str, Any]) -> None:
        return None

    return app


if __name__ == "__main__":
    main.create_app = create_app_with_empty_route
    cli.main(["serve", *sys.argv[1:]])
