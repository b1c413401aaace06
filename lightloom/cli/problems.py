"""List the problems, or show, store or delete one.

lightloom problems absorber --json > mine.json
lightloom problems mine.json
"""

from argparse import ArgumentParser, Namespace

from lightloom.cli import options, output, values
from lightloom.cli.facts import problem_facts
from lightloom.problems.problems import Problem


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "id",
        nargs="?",
        type=values.problem,
        metavar="ID|FILE",
        help="a JSON or YAML file is stored",
    )
    add("--delete", action="store_true", help="delete it")
    add("--force", action="store_true", help="even if a model was trained for it")
    options.add_shared(parser, has_request=False)


def run(arguments: Namespace) -> None:
    options.check_id_given(arguments, "delete")
    with options.connect(arguments) as client:
        if (source := arguments.id) is None:
            output.show(arguments, client.problems.list(), _list)
            return
        problem_id = source if isinstance(source, str) else client.define_problem(source).id
        if arguments.delete:
            client.problems.delete(problem_id, force=arguments.force)
            output.note(f"Deleted {problem_id}.")
        else:
            problem = client.problems.get(problem_id)
            output.show(arguments, problem, lambda _: output.print_facts(problem_facts(problem)))


def _list(problems: list[Problem]) -> None:
    output.print_table(
        ["problem", "family", "parameters", "solver"],
        ([x.id, x.family, ", ".join(x.names), x.simulator is not None] for x in problems),
    )
