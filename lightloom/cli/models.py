"""List the models, or show, download, upload or delete one.

lightloom models
lightloom models absorber
lightloom models MODEL --download mine.safetensors
"""

from argparse import ArgumentParser, Namespace

from lightloom.cli import options, output, stored
from lightloom.cli.facts import model_facts
from lightloom.cli.failures import UsageError
from lightloom.models.cards import ModelCard


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--upload", metavar="FILE", help="add a model from any instance")
    stored.add_options(parser, "MODEL", "safetensors")


def run(arguments: Namespace) -> None:
    if arguments.upload and arguments.id is not None:
        raise UsageError("--upload takes no id; the service gives one")
    with options.connect(arguments) as client:
        if arguments.upload:
            arguments.id = client.models.upload(arguments.upload).id
        stored.manage(arguments, client.models, _list, model_facts)


def _list(cards: list[ModelCard]) -> None:
    def row(card: ModelCard) -> list[object]:
        score = next((f"{name} {value:.2g}" for name, value in card.scores.items()), None)
        return [card.id + " *" * bool(card.warnings), card.problem.family, card.samples, score]

    output.print_table(["model", "family", "samples", "held-out score"], map(row, cards))
    if any(card.warnings for card in cards):
        output.note("* has warnings, which `lightloom models MODEL` shows.")
