"""Files that look as if they said one thing, and say another or leave it open."""

import numpy as np
import pytest

from lightloom.importing.contract.files import MaterialAnswers
from lightloom.importing.readers import Upload, read_optical_constants
from lightloom.problems.errors import InvalidInputError
from tests.importing.helpers import as_file, asked, npz, only, read, refused, survey, xlsx, zipped
from tests.importing.test_layouts import AXIS, DESIGNS, R, lines
from tests.importing.test_optical_constants import constants

SIZES = [("w", "p"), *DESIGNS.tolist()]
POINTS = [f"{x} nm" for x in AXIS]
GIVEN_AXIS = {"axis_start": 400, "axis_stop": 700, "axis_unit": "nm"}


def beside_parameters(name, spectra):
    return zipped({"params.csv": lines(SIZES), name: spectra})


@pytest.mark.parametrize("name", ["a.csv", "t.csv", "data_A.csv"])
def test_a_letter_in_a_files_name_is_no_quantity(name):
    content = beside_parameters(name, lines([POINTS, *R]))
    assert asked(content) == ["quantity"]
    np.testing.assert_array_equal(only(read(content, quantity="reflectance")), R)


@pytest.mark.parametrize(
    ("name", "spectra"),
    [
        ("T.csv", "Reflectance (%)\n" + lines([POINTS, *R])),
        ("R.csv", lines([f"{value}%" for value in row] for row in R)),
        ("R.csv", lines([("nm", "run 1 (%)", "run 2 (%)", "run 3 (%)"), *np.c_[AXIS, R.T]])),
    ],
    ids=["title", "cells", "headings"],
)
def test_what_a_file_says_of_its_spectra_outranks_its_name(name, spectra):
    sweep = read(beside_parameters(name, spectra), **GIVEN_AXIS)
    assert sweep.quantity == "reflectance"
    np.testing.assert_allclose(only(sweep), R / 100)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([("R1", "R2", "T1", "T2"), *R], "hold different things"),
        ([("nm", "A", "R", "T"), *np.c_[AXIS, R.T]], "hold different things"),
        ([("w", *POINTS), *np.c_[[90, 80, 80], R]], "The parameters have another `w`"),
    ],
    ids=range(3),
)
def test_spectra_that_do_not_pair_up_with_the_parameters_are_refused(rows, cause):
    assert cause in refused(beside_parameters("spectra.csv", lines(rows)))


def test_parameters_spectra_and_axis_may_have_a_sheet_each():
    sweep = read(xlsx(Parameters=SIZES, Reflectance=R.tolist(), wavelength_nm=[AXIS.tolist()]))
    assert (sweep.names, sweep.quantity) == (("w", "p"), "reflectance")
    assert (sweep.axis.tolist(), only(sweep).tolist()) == (AXIS.tolist(), R.tolist())


def test_a_whole_sweep_is_not_taken_for_the_parameters_by_its_name():
    parts = {"design.csv": slice(2), "more.csv": slice(2, 3)}
    files = {k: lines([("w", "p", *POINTS), *np.c_[DESIGNS, R][v]]) for k, v in parts.items()}
    np.testing.assert_array_equal(only(read(zipped(files), quantity="reflectance")), R)


def test_a_columns_number_counts_those_that_are_left_out():
    sweep = read("metal,w,nm,R,T\nAu,1,400,.1,.5\nAu,1,500,.2,.6\n", axis_column="3", columns=["4"])
    assert (sweep.axis.tolist(), only(sweep).tolist()) == ([400, 500], [[0.1, 0.2]])


@pytest.mark.parametrize(
    ("content", "field"),
    [
        ("freq/1e12 (Hz),T\n1,0.1\n2,0.2\n", "axis_unit"),
        ("nm,R^2\n400,0.9\n500,0.8\n", "columns"),
        (npz(params=np.eye(3), wl_nm=AXIS[:3], R=R[:, :3]), "runs_in"),
    ],
    ids=range(3),
)
def test_what_could_be_read_in_two_ways_is_a_question(content, field):
    assert asked(content) == [field]


def test_r_among_the_sizes_of_a_library_may_be_a_radius():
    content = "nm,R,H,T\n532,0.1,0.6,0.9\n532,0.2,0.7,0.8\n"
    assert asked(content) == ["columns"]
    assert read(content, columns=["T"]).names == ("R", "H")


def test_a_title_gives_its_scale_and_its_quantity():
    assert only(read("Reflectance (%)\nnm,R\n400,0.5\n500,0.25\n")).tolist() == [[0.005, 0.0025]]
    sweep = read("nm,R\n400,0.1\n500,0.2\n# Transmittance\n400,0.3\n500,0.4\n")
    np.testing.assert_allclose(only(sweep), [[0.6, 0.4]])


@pytest.mark.parametrize(("mark", "first"), [(".", 1550), (",", 1.55)])
def test_a_comma_in_a_heading_is_read_as_in_the_cells(mark, first):
    assert read(f"w;R 1,550 nm;R 1,600 nm\n1;0{mark}1;0{mark}2\n").axis[0] == first


def test_a_number_in_a_files_name_is_not_cut_at_an_underscore():
    files = dict.fromkeys(["w=0_5.csv", "w=1_5.csv"], "nm,R\n400,0.1\n500,0.2\n")
    assert all(not each.runs.names for each in survey(zipped(files)))


def test_a_files_name_may_say_which_part_of_a_permittivity_it_holds():
    files = {"eps_imag.txt": "400 6\n600 16\n", "eps_real.txt": "400 -8\n600 -12\n"}
    uploads = [Upload(name, as_file(text)) for name, text in files.items()]
    found = read_optical_constants(uploads, MaterialAnswers(axis_unit="nm"))
    np.testing.assert_allclose(found, [[400, 600], [1, 2], [3, 4]])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("nm,n,k (1e-3)\n400,2,5\n500,2,4\n", "Head them"),
        ("nm,n,k,n_e,k_e\n400,2,0,3,0\n500,2,0,3,0\n", "not understood: `n_e`.*`k_e`"),
        ("# The permittivity of my film\n400 4 1\n500 4 1\n", "does not say what it holds"),
    ],
)
def test_what_may_not_be_n_and_k_is_not_read_as_them(content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        constants(content, "nm")


@pytest.mark.parametrize(
    "header",
    ["Wavelength R (nm),R,Wavelength T (nm),T", "wl (nm),R,wl (nm).1,T", "wl (nm),R,wl (nm),T"],
)
def test_spectra_side_by_side_keep_their_own_axes_and_their_parameters(header):
    rows = [(w, x, 0.1, x + 50, x / 1000) for w in (1, 2) for x in (400, 500)]
    sweep = read(f"w,{header}\n" + lines(rows), quantity="transmittance")
    assert (sweep.designs.tolist(), sweep.axis.tolist()) == ([[1], [2]], [450, 550])


BLOCKS = {(name, w): f"nm,R\n400,0.{w}\n500,0.5\n" for name in ("TE", "TM") for w in (1, 2)}


@pytest.mark.parametrize(
    "content",
    [
        zipped({f"{name}/w={w}.csv": text for (name, w), text in BLOCKS.items()}),
        "".join(f"# w={w}, pol={name}\n{text}" for (name, w), text in BLOCKS.items()),
        zipped({f"{name}_w={w}.csv": text for (name, w), text in BLOCKS.items()}),
    ],
    ids=["folders", "comments", "names"],
)
def test_two_polarizations_are_not_a_run_that_is_repeated(content):
    sweep = read(content)
    assert (sweep.designs.tolist(), list(sweep.responses)) == ([[1], [2]], ["TE", "TM"])


def test_a_wavelength_shift_is_no_axis_unless_it_is_named():
    content = "wavelength shift (nm),R\n1,0.1\n2,0.2\n"
    assert "axis_start" in asked(content)
    assert read(content, axis_column="wavelength shift").axis.tolist() == [1, 2]


@pytest.mark.parametrize(
    "content",
    [
        "# Y unit: %\nnm,R\n400,0.5\n500,0.25\n",
        "# Y unit: %\n400,0.5\n500,0.25\n",
        "# Y units = percent\nw,400 nm,500 nm\n1,0.5,0.25\n",
        "# Y unit: %\n# w=1\nnm,R\n400,0.5\n500,0.25\n# w=2\nnm,R\n400,50\n500,25\n",
        beside_parameters("R.csv", "# Y unit: %\n400 nm,500 nm\n" + "0.5,0.25\n" * 3),
    ],
    ids=range(5),
)
def test_a_comment_gives_the_unit_of_the_values(content):
    values = only(read(content, quantity="reflectance", axis_unit="nm"))
    np.testing.assert_allclose(values[0], [0.005, 0.0025])
    assert values.max() <= 0.5


def test_a_column_after_the_points_is_no_parameter_without_a_word():
    content = "w,R 400 nm,R 500 nm,Q,h (nm)\n1,0.1,0.2,30,5\n2,0.3,0.4,70,6\n"
    sweep = read(content)
    assert sweep.names == ("w", "h")
    assert all(name in " ".join(sweep.warnings) for name in ("`Q`", "`h (nm)`"))
    assert read(content, parameters=["w", "Q"]).names == ("w", "Q")


def test_a_scan_up_and_back_down_is_refused_with_its_remedy():
    rows = [(w, x, n / 10) for w in (1, 2) for n, x in enumerate([400, 500, 600, 600, 500, 400])]
    assert "one direction" in refused("w,nm,R\n" + lines(rows))
    assert "one direction" in refused("nm,R\n" + lines(row[1:] for row in rows[:6]))
