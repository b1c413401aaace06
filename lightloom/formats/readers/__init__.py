"""Read users' own files. docs/formats.md describes them.

`uploads` takes a sweep through four stages, each a subpackage:

    containers → tables → layouts → sweeps
    bytes        text     curves    one axis, one quantity and no failed run

`geometry`, `optical_constants` and `polarizabilities` need only the first two.
"""

from lightloom.formats.readers.containers.touchstone import Network, is_touchstone, read_network
from lightloom.formats.readers.geometry import read_geometry
from lightloom.formats.readers.optical_constants import read_optical_constants
from lightloom.formats.readers.polarizabilities import ElementTable, read_element_table
from lightloom.formats.readers.spelling.units import length_ratio
from lightloom.formats.readers.uploads import Reading, read_upload, survey_upload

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
