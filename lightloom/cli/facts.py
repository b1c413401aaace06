"""Problems, datasets and models in a few lines each."""

from lightloom.client import Client
from lightloom.models.cards import ModelCard
from lightloom.problems.datasets import Dataset
from lightloom.problems.problems import ArrayProblem, SpectralProblem
from lightloom.problems.sweeps import Dropped


def model_facts(card: ModelCard) -> dict[str, object]:
    origin = {"model": card.id, "parent": card.parent, "samples": card.samples}
    scores = {f"held-out {name}": f"{score:.3g}" for name, score in card.scores.items()}
    return origin | _problem_facts(card.problem) | scores


def dataset_facts(client: Client, dataset: Dataset) -> dict[str, object]:
    facts: dict[str, object] = {"dataset": dataset.id, "name": dataset.name}
    facts |= {"samples": dataset.samples, "extends": dataset.extends}
    facts |= dropped_facts(dataset.dropped)
    return facts | _problem_facts(client.problems.get(dataset.problem))


def dropped_facts(dropped: list[Dropped]) -> dict[str, str]:
    return {
        f"dropped ({number})": f"{each.reason} {each.count} in all; counted from 0: "
        + ", ".join(map(str, each.runs))
        for number, each in enumerate(dropped, start=1)
    }


def _problem_facts(problem: SpectralProblem | ArrayProblem) -> dict[str, object]:
    facts: dict[str, object] = {"problem": problem.id, "about": problem.description}
    facts |= {f"parameter {each.name}": each.range_text for each in problem.parameters}
    if isinstance(problem, ArrayProblem):
        setup, side = problem.simulator, problem.block
        return facts | {
            "elements": "{} × {}".format(*problem.elements) + f", in blocks of {side} × {side}",
            "light": setup
            and f"{setup.wavelength_um:g} µm, {setup.polarization}, at {setup.angle_deg:g}°",
            "solver": setup is not None,
        }
    span = f"{min(problem.axis):g} to {max(problem.axis):g} {problem.axis_unit}"
    facts |= {
        "constraints": "; ".join(map(str, (*problem.constraints, *problem.links))),
        "axis": f"{len(problem.axis)} points, {span}",
        "quantity": problem.quantity,
        "responses": ", ".join(problem.responses),
        "solver": problem.simulator is not None,
    }
    if grating := problem.simulator:
        for number, layer in enumerate(grating.layers, start=1):
            thickness = layer.thickness_nm
            size = thickness if isinstance(thickness, str) else f"{thickness:g} nm"
            facts[f"layer {number}"] = f"{layer.shape} of {layer.material}, {size} thick"
        facts |= {"substrate": grating.substrate, "polarization": grating.polarization}
    return facts
