"""Read users' own files. docs/formats.md describes them.

`uploads` takes a sweep through four stages, each a subpackage:

    containers → tables → layouts → sweeps
    bytes        text     curves    one axis, one quantity and no failed run

`geometry`, `optical_constants` and `polarizabilities` need only the first two.
"""

from lightloom.importing.readers.containers.touchstone import Network, is_touchstone, read_network
from lightloom.importing.readers.geometry import read_geometry
from lightloom.importing.readers.optical_constants import read_optical_constants
from lightloom.importing.readers.polarizabilities import ElementTable, read_element_table
from lightloom.importing.readers.spelling.units import length_ratio
from lightloom.importing.readers.uploads import Reading, read_upload, survey_upload

__all__ = [
    "ElementTable",
    "Network",
    "Reading",
    "is_touchstone",
    "length_ratio",
    "read_element_table",
    "read_geometry",
    "read_network",
    "read_optical_constants",
    "read_upload",
    "survey_upload",
]
