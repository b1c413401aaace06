"""A Touchstone file as curves: one for each of its S-parameters."""

import numpy as np

from lightloom.importing.readers.containers.touchstone import Network
from lightloom.importing.readers.curves import Curves
from lightloom.importing.readers.spelling.headings import noted_parameters


def network_curves(network: Network) -> list[Curves]:
    shared = noted_parameters(network.comments)
    parameters, designs = tuple(shared), np.array([list(shared.values())])
    axis, unit = network.frequencies, network.unit
    return [
        Curves(f"S({out},{lit})", axis, unit, network.s[None, :, row, column], parameters, designs)
        for column, lit in enumerate(network.ports)
        for row, out in enumerate(network.ports)
    ]
