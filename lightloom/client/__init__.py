"""Call a lightloom service from Python. docs/guide.md shows each job."""

from lightloom.client.answers import (
    ArrayLayout,
    Candidate,
    Comparison,
    FarField,
    Preview,
    Proposal,
    Spectrum,
    Suggestions,
    Trained,
    Yield,
)
from lightloom.client.api import Client
from lightloom.client.errors import JobFailedError, RefusedError, ServiceWarning, UnreachableError
from lightloom.client.jobs import JobHandle
from lightloom.client.lenses import Lens
from lightloom.client.optimising import Optimised
from lightloom.design.contract.bands import Band, WantedResonance
from lightloom.problems.definitions import AxisRange, PeriodicDefinition
from lightloom.problems.errors import LightloomError
from lightloom.problems.materials import ConstantMaterial, MaterialTable, VariableMaterial
from lightloom.problems.parameters import Constraint, Parameter
from lightloom.problems.periodic_setup import PeriodicSetup
from lightloom.problems.responses import Observation
from lightloom.problems.structures import Layer, Repeat, Shape

__all__ = [
    "ArrayLayout",
    "AxisRange",
    "Band",
    "Candidate",
    "Client",
    "Comparison",
    "ConstantMaterial",
    "Constraint",
    "FarField",
    "JobFailedError",
    "JobHandle",
    "Layer",
    "Lens",
    "LightloomError",
    "MaterialTable",
    "Observation",
    "Optimised",
    "Parameter",
    "PeriodicDefinition",
    "PeriodicSetup",
    "Preview",
    "Proposal",
    "RefusedError",
    "Repeat",
    "ServiceWarning",
    "Shape",
    "Spectrum",
    "Suggestions",
    "Trained",
    "UnreachableError",
    "VariableMaterial",
    "WantedResonance",
    "Yield",
]
