import numpy as np
import pytest

from lightloom.importing.readers import read_geometry
from lightloom.problems.errors import InvalidInputError
from tests.importing.helpers import as_file, xlsx

SIZES_UM = np.array([[0.5, 0.6, 1.0], [0.7, 0.0, 0.9]])
GRID = "0.5,0.6,1\n0.7,0,0.9\n"


def read_layout(path):
    with path.open("rb") as file:
        (sizes_um,), warnings = read_geometry(file)
    assert not warnings
    return sizes_um


@pytest.mark.parametrize(
    "text",
    [
        "0.5,0.6,1\n0.7,0,0.9",
        "\ufeff0,5;0,6;1\r\n0,7;0;0,9\r\n",
        "% Radii\n  5.0e-01  6.0e-01  1.0e+00\n\n  7.0e-01  0.0e+00  9.0e-01\n",
        "500 nm\t600 nm\t1000 nm\n700 nm\t0 nm\t900 nm\n",
        ",0,1,2\n0,0.5,0.6,1.0\n1,0.7,0.0,0.9\n",
        "0,1,2\n0.5,0.6,1.0\n0.7,0.0,0.9\n",
        ",1,2,3\nfirst,0.5,0.6,1.0\nsecond,0.7,0.0,0.9\n",
        "# wavelength in nm\n" + GRID,
        "# Radii, wavelength in nm\n" + GRID,
        "Design wavelength in nm\n" + GRID,
        "period 1 (nm),period 2 (nm),period 3 (nm)\n500,600,1000\n700,0,900\n",
        "Lens (final),,\n,,\n" + GRID,
        "# Radii in um, for 1550 nm\n# pitch (nm): 3000\n" + GRID,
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
        ("a.csv", "ca. 0.5,0.6,1,0.7\n" + "0.7,0.5,0.9,1\n" * 2, "no size in column 1"),
        ("a.csv", "ca. 0.5,0.6,1\n" + "0.7,0.5,0.9\n" * 2, "no size in column 1"),
        ("a.csv", "0.5,0.6,1;\n0.7,0.8,0.9;\n", "no size in column 3"),
        ("a.csv", "x,y,r\n0,0,0.5\n3,0,0.6\n", "lists positions"),
        ("a.csv", "# Radii in nm, others in um\n" + GRID, "Keep only the sizes' unit"),
        ("a.csv", "", "no rows of numbers"),
        ("a.csv", "0.5,1e300\n0.7,0.9\n", "has no size in column 2"),
        ("a.csv", "0.5,0.6\n0.7,-0.1\n", "Row 2 of its numbers has a negative size in column 2"),
    ],
)
def test_a_broken_layout_is_refused(tmp_path, name, text, message):
    (path := tmp_path / name).write_text(text)
    with pytest.raises(InvalidInputError, match=message):
        read_layout(path)


@pytest.mark.parametrize(
    "title",
    [
        "Radii in nm,,",
        "radius (nm),,",
        "# unit: nm",
        "# Radii in nm, pitch in um",
        "# Radii (nm), 2 x 3",
    ],
)
def test_a_unit_in_the_title_is_that_of_every_size(title):
    sizes_um, (warning,) = read_geometry(as_file(f"{title}\n500,600,1000\n700,0,900\n"))
    np.testing.assert_allclose(sizes_um, [SIZES_UM])
    assert "read in nm" in warning


@pytest.mark.parametrize("title", ["Sizes (m)", "Sizes in m", "Sizes in metres"])
def test_sizes_may_be_in_metres(title):
    sizes_um, _ = read_geometry(as_file(f"{title}\n5e-7,6e-7,1e-6\n7e-7,0,9e-7\n"))
    np.testing.assert_allclose(sizes_um, [SIZES_UM])


@pytest.mark.parametrize(
    ("text", "shape", "edge"),
    [
        ("1,2,3\n" + GRID, (1, 3, 3), "row"),
        ("0,0.5,0.6\n1,0.7,0.8\n2,0.9,0.4\n", (1, 3, 3), "column"),
        ("Radii,,\n0,0.5,0.6\n1,0.7,0.8\n2,0.9,0.4\n", (1, 3, 3), "column"),
        ("a,b,c\n0,0.5,0.6\n1,0.7,0.8\n", (1, 2, 3), "column"),
    ],
)
def test_a_count_that_may_be_sizes_is_kept_with_a_warning(text, shape, edge):
    sizes_um, (warning,) = read_geometry(as_file(text))
    assert (sizes_um.shape, f"first {edge} counts up" in warning) == (shape, True)


@pytest.mark.parametrize(
    ("text", "sides"),
    [
        (GRID.replace("\n", ",\n"), "right of"),
        (GRID.replace("\n", ",nan\n"), "right of"),
        ("a,b,c,d\n,0.5,0.6,1\n,0.7,0,0.9\n", "left of"),
        (",,\n" + GRID, "above"),
        (GRID + "x,0.5,x\n", "below"),
        (",,,\n" + GRID.replace("\n", ",\n") + ",,,\n", "above and below and right of"),
    ],
)
def test_an_edge_with_no_sizes_is_left_out_with_a_warning(text, sides):
    sizes_um, (warning,) = read_geometry(as_file(text))
    np.testing.assert_array_equal(sizes_um, [SIZES_UM])
    assert f"cells {sides} its sizes are left out, so it has 2 rows and 3 columns" in warning


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("0.5,,0.6\n0.7,,0.8\n", "Column 2 has no sizes"),
        ("0.5 0.6 nan 1\n0.7 0.8 nan 1\n", "Column 3 has no sizes"),
        (GRID + ",,\n0.1,0.2,0.3\n", "after row 2 of its numbers has no sizes"),
        (GRID + "-,-,-\n0.1,0.2,0.3\n", "after row 2 of its numbers has no sizes"),
        (xlsx(Radii=[[0.5, 0.6], [], [0.7, 0.8]]), "after row 1 of its numbers has no sizes"),
        (",0.5,0.6,0.7,\n" + "0.5,0.6,0.7,0.8,0.9\n" * 2, "first row mixes"),
        (",0.5,0.6,0.7,0.8\n" * 3, "first row mixes"),
        ("y/x,0,3,6\n0,0.5,0.6,1\n3,0.7,0,0.9\n", "positions"),
        (f"{GRID}\n{GRID}", "2 equal parts"),
        (f"a,b,c\n{GRID}" * 3, "3 equal parts"),
    ],
    ids=range(10),
)
def test_a_layout_that_could_be_another_array_is_refused(content, message):
    with pytest.raises(InvalidInputError, match=message):
        read_geometry(as_file(content))


@pytest.mark.parametrize(
    "content",
    [
        f"# size = 1\n{GRID}\n# size = 2\n{GRID.replace('0.5', '0.2')}",
        xlsx(a=SIZES_UM.tolist(), b=[[0.2, 0.6, 1], [0.7, 0, 0.9]]),
    ],
    ids=["text", "sheets"],
)
def test_each_table_is_the_grid_of_one_size(content):
    sizes_um, warnings = read_geometry(as_file(content))
    assert (sizes_um.shape, sizes_um[:, 0, 0].tolist(), warnings) == ((2, 2, 3), [0.5, 0.2], [])
