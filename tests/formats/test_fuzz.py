"""However a file is damaged, it is read soundly or refused."""

from contextlib import suppress

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from lightloom.domain.errors import InvalidInputError
from lightloom.domain.files import Answers
from lightloom.formats.readers import read_network, read_optical_constants
from lightloom.formats.readers.tables.scanner import read_tables
from lightloom.workflows.uploads.previews import preview_file
from tests.formats.helpers import as_file
from tests.formats.test_layouts import LAYOUTS
from tests.formats.test_optical_constants import YAML
from tests.formats.test_quantities import JASCO, PERKINELMER, TWO_PORT

# A MAT file takes a process of its own, which is too slow for this.
FILES = [("a.csv", content) for name, content in LAYOUTS.items() if "MAT" not in name] + [
    ("a.txt", JASCO),
    ("a.asc", PERKINELMER),
    ("a.s2p", TWO_PORT),
    ("a.yml", YAML % ("nk", "1 3", "2 4")),
    ("a.csv", "wl,n\n0.4,1\n0.6,2\n\nwl,k\n0.2,2\n0.8,5\n"),
]
PIECES = [*',;\t \n"#%=-.0(', "", "nan", "1e999", "1e-320", "2i", " nm", "TE", "\0", "λ", "w=1"]
EDITS = st.tuples(
    st.floats(0, 1), st.sampled_from([0, 1, 5, 30, 10**6]), st.sampled_from(PIECES).map(str.encode)
)
ANSWERS = [
    {},
    {"quantity": "absorbance", "axis_unit": "eV", "transmittance": 0},
    {"quantity": "other", "axis_column": "1", "columns": ["2"]},
    {"holds": "reflectance", "scale": "dB", "parameters": ["w"], "axis_start": 1, "axis_stop": 2},
]


def check_every_reader(name, content, answers):
    with suppress(InvalidInputError):
        preview = preview_file(as_file(content), name, Answers(**answers))
        assert preview.count > 0
        for curve in preview.curves:
            assert len(curve.axis) == len(curve.values) > 0
            assert (np.diff(curve.axis) > 0).all()
    with suppress(InvalidInputError):
        table = read_tables(as_file(content), 2**20)[0]
        assert np.shape(table.columns)[0] == len(table.headings)
    with suppress(InvalidInputError):
        wavelength_nm, n, k = read_optical_constants(as_file(content), name, "um")
        assert min(np.diff(wavelength_nm).min(), n.min()) > 0 <= k.min()
    with suppress(InvalidInputError):
        frequency_hz, _, s, *_ = read_network(as_file(content), name)
        assert s.shape == (len(frequency_hz), 2, 2)


@settings(max_examples=300)
@given(st.sampled_from(range(len(FILES))), st.lists(EDITS, max_size=4), st.sampled_from(ANSWERS))
def test_a_damaged_file_is_read_soundly_or_refused(number, edits, answers):
    name, content = FILES[number]
    content = as_file(content).getvalue()
    for share, removed, added in edits:
        place = int(share * len(content))
        content = content[:place] + added + content[place + removed :]
    check_every_reader(name, content, answers)
