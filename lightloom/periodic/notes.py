"""What a reader of a spectrum should know, as sentences."""

from collections.abc import Iterator, Sequence

from lightloom.design.evaluators import Resonance
from lightloom.periodic.simulation import Simulation
from lightloom.problems.values import Floats

_SIDES = ("reflectance", "transmittance")


def on_incoherence(simulation: Simulation) -> Iterator[str]:
    """Name each layer that is incoherent without having been asked to be."""
    for layer in sorted(simulation.beam.incoherent):
        if simulation.setup.stack[layer].coherent is None:
            yield (
                f"Layer {layer} is so thick that it is taken as incoherent: powers add in it, and "
                'it has no fringes. Give it `"coherent": true` to see them.'
            )


def on_hidden_lines(lines: Sequence[Resonance], unit: str) -> Iterator[str]:
    if lines:
        centre, width = min(lines, key=lambda line: line.width)
        others = (
            f" So are {len(lines) - 1} more."
            if len(lines) > 2
            else " So is one more." * (len(lines) - 1)
        )
        yield (
            f"A resonance at {centre:.6g} {unit}, {width:.2g} {unit} wide, is too narrow for this "
            f"axis to show.{others} Ask for `resonances`, or for an `axis` around it."
        )


def on_diffraction(simulation: Simulation, design: Floats, axis: Floats) -> Iterator[str]:
    """Name each sum over orders that has more than order 0 in it."""
    summed = [x for x in simulation.beam.responses if x.order is None and x.quantity in _SIDES]
    if not summed or not simulation.setup.shapes:
        return
    incidence, is_grating = (
        simulation.incidence(design, axis),
        not simulation.setup.is_two_dimensional,
    )
    orders = incidence.orders(simulation.cell_nm(design), is_grating=is_grating)
    travels = simulation.observer(design, incidence, orders).travels[:, 1:]
    for response in summed:
        if len(points := axis[travels[_SIDES.index(response.quantity)].any(0)]):
            low, high = points.min(), points.max()
            where = f"From {low:g} to {high:g}" if low < high else f"At {low:g}"
            name = repr(response.name) if response.name else f"the {response.quantity}"
            yield (
                f"{where} {simulation.problem.axis_unit}, {name} includes diffracted orders. For "
                'the undeflected beam alone, observe it with `"order": 0`.'
            )
