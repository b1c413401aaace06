"""A problem in a few lines, for the cards of models and datasets."""

from lightloom.domain.problems import ArrayProblem, SpectralProblem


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
