"""The built-in problems. docs/physics.md says which facts are the papers' and which are ours."""

import math

from lightloom.problems.array_setup import ArraySetup
from lightloom.problems.elements import PERFECT_CONDUCTOR, Crosses, Spheres
from lightloom.problems.materials import ConstantMaterial
from lightloom.problems.parameters import Constraint, Parameter
from lightloom.problems.periodic_setup import PeriodicSetup
from lightloom.problems.problems import ArrayProblem, Problem, SpectralProblem
from lightloom.problems.structures import Layer

_ALUMINIUM, _SILICA = "main/Al/Rakic", "main/SiO2/Malitson"

ABSORBER = SpectralProblem(
    id="absorber",
    description="A five-layer aluminium and silica grating that absorbs in several visible bands.",
    parameters=(
        Parameter(name="p", unit="nm", low=305, high=415),
        Parameter(name="w", unit="nm", low=45, high=190),
        Parameter(name="h1", unit="nm", low=150, high=295),
        Parameter(name="h2", unit="nm", low=25, high=200),
        Parameter(name="h3", unit="nm", low=80, high=165),
    ),
    constraints=(Constraint(weights={"p": 1, "w": -1}, minimum=200),),
    axis=tuple(range(400, 701, 3)),
    axis_unit="nm",
    quantity="absorbance",
    simulator=PeriodicSetup(
        period_nm="p",
        width_nm="w",
        layers=(
            Layer(shape="ridge", material=_ALUMINIUM, thickness_nm=20),
            Layer(shape="ridge", material=_SILICA, thickness_nm="h1"),
            Layer(shape="ridge", material=_ALUMINIUM, thickness_nm="h2"),
            Layer(shape="film", material=_SILICA, thickness_nm="h3"),
        ),
        substrate=_ALUMINIUM,
        polarization="TM",
    ),
)

_GOLD = "main/Au/Olmon-ev"

DISC_ABSORBER = SpectralProblem(
    id="disc-absorber",
    description="Gold discs on alumina on gold, which absorb in one mid-infrared band.",
    parameters=(
        Parameter(name="p", unit="nm", low=1700, high=2700),
        Parameter(name="d", unit="nm", low=800, high=1500),
        Parameter(name="t", unit="nm", low=30, high=200),
    ),
    axis=tuple(range(3000, 6001, 30)),
    axis_unit="nm",
    quantity="absorbance",
    simulator=PeriodicSetup(
        period_nm="p",
        layers=(
            Layer(shape="disc", material=_GOLD, width_nm="d", thickness_nm=50),
            Layer(shape="film", material="main/Al2O3/Kischkat", thickness_nm="t"),
        ),
        substrate=_GOLD,
    ),
)

_BASE = ArraySetup(
    elements=Spheres(material=ConstantMaterial(n=math.sqrt(11.3))),
    pitch_um=3,
    wavelength_um=11,
    angle_deg=13,
    polarization="TE",
)


def _array(name: str, what: str, size: str = "radius", **changes: object) -> ArrayProblem:
    setup = _BASE.changed(**changes)
    light = f"lit in {setup.polarization} at {setup.angle_deg:g}° and {setup.wavelength_um:g} µm"
    return ArrayProblem(
        id=name,
        description=f"50 × 50 {what} in vacuum, {light}.",
        parameters=(Parameter(name=size, unit="um", low=0.45, high=1.1),),
        blocks=(10, 10),
        block=5,
        simulator=setup,
    )


SPHERES_SI = _array("spheres-si", "silicon spheres")
# The paper's tasks 1 to 5.
TARGET_TASKS = (
    _array("spheres-si-0deg", "silicon spheres", angle_deg=0),
    _array("spheres-si-30deg", "silicon spheres", angle_deg=30),
    _array("spheres-si-tm", "silicon spheres", polarization="TM"),
    _array("spheres-pec", "conducting spheres", elements=Spheres(material=PERFECT_CONDUCTOR)),
    _array("crosses-al", "aluminium crosses", "half_length", elements=Crosses()),
)

_ALL: tuple[Problem, ...] = (ABSORBER, DISC_ABSORBER, SPHERES_SI, *TARGET_TASKS)
PROBLEMS = {problem.id: problem for problem in _ALL}
