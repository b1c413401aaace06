"""The `lightloom` command. Each subcommand imports what it needs, so that help is instant."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path


def main(argv: Sequence[str] | None = None) -> None:
    """Run a subcommand. A refusal exits with status 1 and its message."""
    arguments = _parser().parse_args(argv)

    from pydantic import ValidationError

    from lightloom.domain.errors import LightloomError

    try:
        arguments.run(arguments)
    except LightloomError as error:
        sys.exit(f"lightloom: {error.describe()}")
    except ValidationError as error:
        fault = error.errors()[0]
        sys.exit(f"lightloom: LIGHTLOOM_{str(fault['loc'][0]).upper()}: {fault['msg']}")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("lightloom", description="Nanophotonic design as a service.")
    commands = parser.add_subparsers(required=True, metavar="command")

    serve = commands.add_parser("serve", help="run the service")
    serve.add_argument("--host", default="127.0.0.1", help="any other needs LIGHTLOOM_API_KEY")
    serve.add_argument("--port", type=int, default=8000)
    serve.set_defaults(run=_serve)

    rebuild = commands.add_parser("rebuild", help="simulate and train a shipped model from nothing")
    rebuild.add_argument("model", help="such as absorber or spheres-si")
    rebuild.add_argument("--out", type=Path, required=True, help="the folder to write it to")
    rebuild.set_defaults(run=_rebuild)
    return parser


def _serve(arguments: argparse.Namespace) -> None:
    import uvicorn

    from lightloom.app.guard import is_loopback
    from lightloom.settings import Settings

    settings = Settings()
    if not is_loopback(arguments.host) and settings.api_key is None:
        sys.exit(f"lightloom: Others can reach {arguments.host}. Set LIGHTLOOM_API_KEY first.")

    from lightloom.app.main import create_app

    uvicorn.run(create_app(settings), host=arguments.host, port=arguments.port)


def _rebuild(arguments: argparse.Namespace) -> None:
    from lightloom.physics.devices import choose_device
    from lightloom.settings import Settings
    from lightloom.workflows.shipped import rebuild

    def report(share: float) -> None:
        print(f"\r{share:.1%}", end="", file=sys.stderr)

    card = rebuild(arguments.model, arguments.out, choose_device(Settings().device), report)
    print(f"\n{card.id}: {card.scores}")
