"""The built-in problems. docs/physics.md says which facts are the papers' and which are ours."""

import math

from lightloom.domain.parameters import Constraint, Parameter
from lightloom.domain.problems import ArrayProblem, Problem, SpectralProblem
from lightloom.domain.structures import (
    ArraySetup,
    ConstantMaterial,
    Grating,
    GratingLayer,
    Spheres,
)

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
    simulator=Grating(
        period_nm="p",
        width_nm="w",
        layers=(
            GratingLayer(shape="ridge", material=_ALUMINIUM, thickness_nm=20),
            GratingLayer(shape="ridge", material=_SILICA, thickness_nm="h1"),
            GratingLayer(shape="ridge", material=_ALUMINIUM, thickness_nm="h2"),
            GratingLayer(shape="film", material=_SILICA, thickness_nm="h3"),
        ),
        substrate=_ALUMINIUM,
        polarization="TM",
        mesh_level=0,
    ),
)

SPHERES_SI = ArrayProblem(
    id="spheres-si",
    description="50 × 50 silicon spheres in vacuum, lit in TE at 13° and 11 µm.",
    parameters=(Parameter(name="radius", unit="um", low=0.45, high=1.1),),
    blocks=(10, 10),
    block=5,
    simulator=ArraySetup(
        elements=Spheres(material=ConstantMaterial(n=math.sqrt(11.3))),
        pitch_um=3,
        wavelength_um=11,
        angle_deg=13,
        polarization="TE",
        phi_deg=180,
        theta_deg=tuple(range(181)),
    ),
)

PROBLEMS: dict[str, Problem] = {problem.id: problem for problem in (ABSORBER, SPHERES_SI)}
