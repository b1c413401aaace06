"""Short ways to state a periodic problem and to solve it."""

import numpy as np

from lightloom.periodic.solver import PeriodicSolver
from lightloom.problems.problems import SpectralProblem

NO_DESIGN = np.zeros(0)
AIR, GLASS, METAL = {"n": 1}, {"n": 1.5}, {"n": 1, "k": 6}
ALUMINIUM, SILICA, GOLD = "main/Al/Rakic", "main/SiO2/Malitson", "main/Au/Johnson"


def film(material, thickness_nm, **more):
    return {"shape": "film", "material": material, "thickness_nm": thickness_nm, **more}


def ridge(material, thickness_nm, width_nm, **more):
    return film(material, thickness_nm, **more) | {"shape": "ridge", "width_nm": width_nm}


def seen(quantity, **more):
    names = {"R": "reflectance", "T": "transmittance", "A": "absorbance"}
    names |= {"r": "reflection_phase", "t": "transmission_phase"}
    return {"quantity": names[quantity], **more}


def solver_of(axis, *observed, bounds=None, unit="nm", accuracy=None, **simulator):
    """Observe the reflectance, unless there are other responses."""
    observe = simulator.get("observe") or dict(enumerate(observed or [seen("R")]))
    problem = SpectralProblem(
        id="test",
        parameters=[
            {"name": x, "low": low, "high": high} for x, (low, high) in (bounds or {}).items()
        ],
        axis=np.array(axis, dtype=float).tolist(),
        axis_unit=unit,
        quantity="other",
        responses=tuple(map(str, observe)),
        simulator={
            "substrate": GLASS,
            **simulator,
            "observe": {str(k): x for k, x in observe.items()},
        },
    )
    solver = PeriodicSolver(problem)
    return solver.with_accuracy(accuracy) if accuracy else solver


def spectrum(solver, design=NO_DESIGN, level=None):
    """Return (response, point), converged or on one level."""
    designs, axis = np.array([design], dtype=float), np.array(solver.problem.axis)
    if level is None:
        return solver.estimate(designs, axis).values[0]
    return solver.on(axis, level)(designs)[0]


def solved(axis, *observed, level=None, **simulator):
    return spectrum(solver_of(axis, *observed, **simulator), level=level)


def shares_off(solver, values, expected):
    """Return how far each value is off, as a share of its response's span."""
    rows = zip(solver.problem.observed, values, np.asarray(expected), strict=True)
    return np.array([np.abs(each.residual(own, other)) / each.span for each, own, other in rows])
