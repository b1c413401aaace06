"""Call a lightloom service from Python. docs/guide.md shows each job."""

from lightloom.client.answers import (
    ArrayLayout,
    Candidate,
    Comparison,
    FarField,
    Preview,
    Proposal,
    Spectrum,
    Trained,
    Yield,
)
from lightloom.client.api import Client
from lightloom.client.errors import JobFailedError, RefusedError, ServiceWarning, UnreachableError
from lightloom.client.jobs import JobHandle
from lightloom.design.contract.bands import Band
from lightloom.problems.errors import LightloomError

__all__ = [
    "ArrayLayout",
    "Band",
    "Candidate",
    "Client",
    "Comparison",
    "FarField",
    "JobFailedError",
    "JobHandle",
    "LightloomError",
    "Preview",
    "Proposal",
    "RefusedError",
    "ServiceWarning",
    "Spectrum",
    "Trained",
    "UnreachableError",
    "Yield",
]
