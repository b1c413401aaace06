import numpy as np
import pytest

from lightloom.domain.errors import InvalidInputError
from lightloom.formats.readers import read_geometry

SIZES_UM = np.array([[0.5, 0.6, 1.0], [0.7, 0.0, 0.9]])


def read_layout(path):
    with path.open("rb") as file:
        return read_geometry(file, path.name)


@pytest.mark.parametrize(
    "text",
    [
        "0.5,0.6,1\n0.7,0,0.9",
        "\ufeff0,5;0,6;1\r\n0,7;0;0,9\r\n",
        "% Radii\n  5.0e-01  6.0e-01  1.0e+00\n\n  7.0e-01  0.0e+00  9.0e-01\n",
        "500 nm\t600 nm\t1000 nm\n700 nm\t0 nm\t900 nm\n",
        ",0,1,2\n0,0.5,0.6,1.0\n1,0.7,0.0,0.9\n",
        "0,1,2\n0.5,0.6,1.0\n0.7,0.0,0.9\n",
        "row,a,b,c\nfirst,0.5,0.6,1.0\nsecond,0.7,0.0,0.9\n",
    ],
)
def test_every_spelling_of_a_table_reads_the_same(tmp_path, text):
    (path := tmp_path / "radii.csv").write_bytes(text.encode())
    np.testing.assert_allclose(read_layout(path), SIZES_UM)


def test_numpys_files_are_read(tmp_path):
    np.save(tmp_path / "a.npy", SIZES_UM)
    np.savez(tmp_path / "a.npz", radii=SIZES_UM, pitch=3)
    for name in ("a.npy", "a.npz"):
        np.testing.assert_array_equal(read_layout(tmp_path / name), SIZES_UM)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "0.5,0.6,1\n0.7,,0.9\n", "Row 2 of its numbers has no size in column 2"),
        ("a.csv", "ca. 0.5,0.6,1,0.7\n" + "0.7,0.5,0.9,1\n" * 2, "mixes sizes and words"),
        ("a.csv", "ca. 0.5,0.6,1\n" + "0.7,0.5,0.9\n" * 2, "mixes sizes and words"),
        ("a.csv", "", "no rows of numbers"),
        ("a.csv", "0.5,1e300\n0.7,0.9\n", "has no size in column 2"),
        ("a.npy", "0.5,0.6\n", "damaged"),
    ],
)
def test_a_broken_layout_is_refused(tmp_path, name, text, message):
    (path := tmp_path / name).write_text(text)
    with pytest.raises(InvalidInputError, match=message):
        read_layout(path)
