"""Problems, datasets and models in a few lines each."""

from lightloom.client import Client
from lightloom.exporting.summaries import dropped_facts
from lightloom.exporting.text import cell
from lightloom.models.cards import ModelCard
from lightloom.problems.datasets import Dataset
from lightloom.problems.materials import ConstantMaterial, Medium, VariableMaterial
from lightloom.problems.problems import ArrayProblem, SpectralProblem
from lightloom.problems.structures import Layer, Repeat


def model_facts(card: ModelCard) -> dict[str, object]:
    origin = {"model": card.id, "parent": card.parent, "samples": card.samples}
    scores = {f"held-out {name}": f"{score:.3g}" for name, score in card.scores.items()}
    return origin | problem_facts(card.problem) | scores


def dataset_facts(client: Client, dataset: Dataset) -> dict[str, object]:
    facts: dict[str, object] = {"dataset": dataset.id, "name": dataset.name}
    facts |= {"samples": dataset.samples, "extends": dataset.extends}
    facts |= dropped_facts(dataset.dropped)
    return facts | problem_facts(client.problems.get(dataset.problem))


def problem_facts(problem: SpectralProblem | ArrayProblem) -> dict[str, object]:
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
        "quantity": ", ".join(problem.quantities or [problem.quantity]),
        "responses": ", ".join(problem.responses),
        "solver": problem.simulator is not None,
    }
    if structure := problem.simulator:
        facts["superstrate"] = _material_text(structure.superstrate)
        facts |= {f"layer {at}": _layer_text(each) for at, each in enumerate(structure.layers, 1)}
        facts["substrate"] = _material_text(structure.substrate)
        facts["polarization"] = structure.polarization
    return facts


def _layer_text(layer: Layer | Repeat) -> str:
    if isinstance(layer, Repeat):
        return f"{layer.repeat} × ({'; '.join(map(_layer_text, layer.layers))})"
    parts = (f"{x.shape} of {_material_text(x.material)}" for x in layer.inclusions or [layer])
    thickness = layer.thickness_nm
    size = thickness if isinstance(thickness, str) else f"{thickness:g} nm"
    return f"{' and '.join(parts)}, {size} thick"


def _material_text(material: Medium | None) -> str:
    if isinstance(material, ConstantMaterial | VariableMaterial):
        return f"n = {cell(material.n)}" + f", k = {cell(material.k)}" * bool(material.k)
    return str(material)
