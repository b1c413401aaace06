import pytest

from lightloom.importing.readers import Findings, read_element_table
from lightloom.problems.errors import InvalidInputError
from tests.importing.helpers import as_file


@pytest.mark.parametrize(
    "text",
    [
        "r (nm),ee_xx,ee_xx imaginary\n500,1,2\n750,3,4\n",
        "r (nm),ee_xx real part,ee_xx imag part\n500,1,2\n750,3,4\n",
        ",r (nm),ee_xx\n0,500,(1+2j)\n1,750,(3+4j)\n",
        "r (nm),Wavelengths (um),ee_xx\n500,11,1+2i\n750,11,3+4i\n",
    ],
)
def test_only_sizes_are_read_as_sizes(text):
    table = read_element_table(as_file(text), Findings())
    assert (table.names, table.sizes.tolist()) == (["r"], [[0.5], [0.75]])
    assert table.alpha_um3[:, 0, 0].tolist() == [1 + 2j, 3 + 4j]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("r,ee_xx,ee_xx_i\n1,1,2\n2,3,4\n", "'ee_xx_i' names no entry"),
        ("r,r,ee_xx\n1,1,2\n2,3,4\n", "Two columns give r"),
        ("r,f (THz),ee_xx\n1,30,2\n2,30,4\n", "is no size"),
        ("r,ee_xx\n1,2\n2,3\nredone\n4,5\n", "stands between its rows"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(text, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_element_table(as_file(text), Findings())
