"""Read users' own files. docs/files.md describes the layouts.

A layout's reader gives `Curves` as the file wrote them. `sweeps` then decides what they mean.
"""

from lightloom.formats.readers.geometry import read_geometry
from lightloom.formats.readers.headings import split_heading
from lightloom.formats.readers.optical_constants import read_optical_constants
from lightloom.formats.readers.tables import Table
from lightloom.formats.readers.touchstone import read_network, stated_impedances_ohm
from lightloom.formats.readers.uploads import Reading, read_upload, survey_upload
from lightloom.formats.readers.workbooks import read_table
from lightloom.formats.readers.zips import zip_members

__all__ = [
    "Reading",
    "Table",
    "read_geometry",
    "read_network",
    "read_optical_constants",
    "read_table",
    "read_upload",
    "split_heading",
    "stated_impedances_ohm",
    "survey_upload",
    "zip_members",
]
