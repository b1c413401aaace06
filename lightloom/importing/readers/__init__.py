"""Read users' own files. docs/formats.md describes them.

`uploads` takes a sweep through four stages, each a subpackage:

    containers → tables → layouts → sweeps
    bytes        text     curves    one axis, one quantity and no failed run

`geometry`, `optical_constants` and `polarizabilities` need only the first two.
"""

from lightloom.importing.readers.containers.touchstone import Network, is_touchstone, read_network
from lightloom.importing.readers.curves import Curves, Findings, Upload
from lightloom.importing.readers.geometry import read_geometry
from lightloom.importing.readers.optical_constants import read_optical_constants
from lightloom.importing.readers.polarizabilities import ElementTable, read_element_table
from lightloom.importing.readers.uploads import Reading, survey_curves, survey_uploads

__all__ = [
    "Curves",
    "ElementTable",
    "Findings",
    "Network",
    "Reading",
    "Upload",
    "is_touchstone",
    "read_element_table",
    "read_geometry",
    "read_network",
    "read_optical_constants",
    "survey_curves",
    "survey_uploads",
]
