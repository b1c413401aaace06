"""List the models, or show, download, upload or delete one.

lightloom models
lightloom models absorber
lightloom models MODEL --download mine.safetensors
"""

from argparse import ArgumentParser, Namespace

from lightloom.commands import options, output
from lightloom.commands.failures import UsageError
from lightloom.commands.problem_facts import problem_facts
from lightloom.domain.cards import ModelCard


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("id", nargs="?", metavar="MODEL")
    add("--download", type=options.new_file, metavar="FILE", help="save it as safetensors")
    add("--upload", metavar="FILE", help="add a model that was downloaded from any instance")
    add("--delete", action="store_true", help="delete it, after any download")
    add("--force", action="store_true", help="even if another was fine-tuned from it")
    options.add_shared(parser, has_request=False)


def run(arguments: Namespace) -> None:
    options.check_id_given(arguments, "download", "delete")
    if arguments.upload and arguments.id is not None:
        raise UsageError("--upload takes no id; the service gives one")
    with options.connect(arguments) as client:
        if arguments.upload:
            card = client.models.upload(arguments.upload)
        elif arguments.id is None:
            (output.print_json if arguments.json else _list)(client.models.list())
            return
        else:
            card = client.models.get(arguments.id)
            for message in card.warnings:
                output.warn(message)
        if arguments.download:
            client.models.download(card.id, arguments.download)
        if arguments.delete:
            client.models.delete(card.id, force=arguments.force)
            output.note(f"Deleted {card.id}.")
    if arguments.json:
        output.print_json(card)
    elif not arguments.download and not arguments.delete:
        origin = {"model": card.id, "parent": card.parent, "samples": card.samples}
        scores = {f"held-out {name}": f"{score:.3g}" for name, score in card.scores.items()}
        output.print_facts(origin | problem_facts(card.problem) | scores)


def _list(cards: list[ModelCard]) -> None:
    def row(card: ModelCard) -> list[object]:
        score = next((f"{name} {value:.2g}" for name, value in card.scores.items()), None)
        return [card.id + " *" * bool(card.warnings), card.problem.family, card.samples, score]

    output.print_table(["model", "family", "samples", "held-out score"], map(row, cards))
    if any(card.warnings for card in cards):
        output.note("* has warnings, which `lightloom models MODEL` shows.")
