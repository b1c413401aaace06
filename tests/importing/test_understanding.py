"""Only what is understood is read, and all the rest is asked about or listed."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lightloom.importing.contract.files import Answers
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.units import UNITS
from tests.importing.helpers import as_file, asked, npz, only, read, refused, survey, zipped
from tests.importing.test_layouts import AXIS, DESIGNS, R, lines, matlab

HEADINGS = [
    *("R", "T", "A", "%R", "T(-1)", "T(+1)", "T (0)", "T (1)", "Reflectance", "Total reflectance"),
    *("abs(S11)^2", "1-abs(S11)^2", "absS21", "s21dB", "s21phs", "re(S11)", "phase (rad)"),
    *("R error", "Reflectance std", "Absorption (Substrate)", "y1", "Q", "E (V/m)", "R_TE", "ID"),
]
NM = {"axis_unit": "nm", "quantity": "reflectance"}


def numbers_in(content, **answers):
    """Return all that a user is shown of a file's numbers, and all that they are told."""
    try:
        (reading,) = survey(content, **answers)
    except InvalidInputError as error:
        return None, str(error)
    runs = reading.runs
    told = [*runs.warnings, *map(str, reading.questions.values()), *map(str, runs.dropped)]
    return repr([runs.designs.tolist(), *map(np.ndarray.tolist, runs.responses.values())]), told


@given(
    st.lists(st.sampled_from(HEADINGS), min_size=1, max_size=5),
    st.sampled_from([None, "all", "reflectance", "transmittance", "absorbance", "other"]),
    st.sampled_from(["spectrum", "sweep", "library"]),
)
def test_every_column_is_used_or_listed(headings, quantity, form):
    """A column is used if the result changes with it."""
    keys = {
        "spectrum": {"nm": AXIS},
        "sweep": {"w": np.repeat([1, 2], 4), "nm": np.tile(AXIS, 2)},
        "library": {"w (nm)": [1, 2, 3, 4], "nm": [500] * 4},
    }[form]
    cells = np.random.default_rng(0).uniform(0.1, 0.3, (len(headings), len(keys["nm"]))).round(4)

    def result(columns):
        rows = zip(*keys.values(), *columns, strict=True)
        return numbers_in(lines([[*keys, *headings], *rows], ";"), quantity=quantity)

    shown, told = result(cells)
    for place, heading in enumerate(headings if shown else ()):
        changed = cells * np.where(np.arange(len(headings)) == place, 1.01, 1)[:, None]
        name = heading.removesuffix(" (1)").replace(" ", "")  # COMSOL writes no unit so.
        is_listed = f"`{name}" in "".join(told).replace(" ", "")
        assert result(changed)[0] != shown or is_listed, heading


@given(st.integers(0, 7), st.integers(0, 2), st.sampled_from(["", "n/a", "about 450", "0", "400"]))
def test_every_row_is_used_or_counted(row, column, cell):
    rows = [[w, x, w * x / 2000] for w in (1, 2) for x in AXIS]
    rows[row][column] = cell
    shown, told = numbers_in(lines([["w", "nm", "R"], *rows]))
    assert told or all(str(each[2]) in shown for each in rows)


@pytest.mark.parametrize(
    "heading", ["1-abs(S11)^2", "mag(S(1,1))*mag(S(1,1))", "20*log10(abs(S11))", "R/R0", "1-R"]
)
def test_arithmetic_is_never_taken_for_its_terms(heading):
    content = f"nm;{heading}\n400;0.25\n500;0.5\n"
    assert asked(content) == ["quantity"]
    assert only(read(content, quantity="reflectance")).tolist() == [[0.25, 0.5]]


@pytest.mark.parametrize(
    ("headings", "field"),
    [
        ("Reflectance error,Q", "columns"),
        ("R,Reflectance", "columns"),
        ("abs(ewfd.Rtotal),Q", "scale"),
    ],
)
def test_a_doubtful_heading_is_a_question_with_its_choices(headings, field):
    (reading,) = survey(f"nm,{headings}\n400,0.1,0.3\n500,0.2,0.4\n")
    assert list(reading.questions) == [field]
    assert len(reading.questions[field].choices) > 1


@pytest.mark.parametrize("first", ["about 200,0.5", "~200,0.5", "about 200,0.5,0.4"])
def test_a_first_cell_with_a_word_is_a_row_that_is_listed(first):
    sweep = read(first + "\n" + f"300{first[first.index(',') :]}\n", **NM)
    assert f"`{first.partition(',')[0]}`" in sweep.warnings[0]


@pytest.mark.parametrize("unit", UNITS)
def test_any_unit_of_a_heading_is_also_an_answer(unit):
    name = "angle" if UNITS[unit].base == "deg" else "axis"
    headed = read(f"{name} ({unit}),R\n1,0.1\n2,0.2\n")
    answered = read("1,0.1\n2,0.2\n", quantity="reflectance", axis_unit=unit)
    assert (headed.axis.tolist(), headed.axis_unit) == (answered.axis.tolist(), answered.axis_unit)


def test_wavenumbers_and_angstroms_are_converted():
    assert read("µm⁻¹,T\n1,0.1\n2,0.2\n").axis[0] == pytest.approx(299.792458)
    assert read("Å,T\n4000,0.1\n5000,0.2\n").axis.tolist() == [400, 500]


@pytest.mark.parametrize(("name", "encoding"), [("ширина", "cp1251"), ("幅", "shift_jis")])
def test_a_legacy_encoding_is_detected_and_named(name, encoding):
    sweep = read(f"{name} (nm),R 400 nm,R 500 nm\n1,0.1,0.2\n".encode(encoding))
    assert (sweep.names, "`encoding`" in sweep.warnings[0]) == ((name,), True)


def test_an_encoding_can_be_given():
    content = "πλάτος (nm),R 400 nm,R 500 nm\n1,0.1,0.2\n".encode("cp1253")
    assert read(content, encoding="cp1253").names == ("πλάτος",)
    with pytest.raises(ValueError, match="not known"):
        Answers(encoding="zip")


def test_text_in_a_percent_cell_is_ambiguous():
    workbook, content = openpyxl.Workbook(), as_file("")
    for row in [("nm", "R (%)"), (400, 0.4), (500, "0.5")]:
        workbook.active.append(row)
        workbook.active.cell(workbook.active.max_row, 2).number_format = "0.0%"
    workbook.save(content)
    assert "B3 is text in a percent format" in refused(content.getvalue())


@pytest.mark.parametrize(
    ("column", "levels", "names"),
    [
        ("theta (deg)", (0, 30), ["theta 0 deg", "theta 30 deg"]),
        ("metal", ("Au", "Ag"), ["Au", "Ag"]),
    ],
)
def test_a_condition_gives_responses(column, levels, names):
    rows = [(w, c, x, w / 10 + n / 2) for w in (1, 2) for n, c in enumerate(levels) for x in AXIS]
    sweep = read(lines([("w", column, "nm", "R"), *rows]), conditions=[column.split()[0]])
    assert (sweep.names, list(sweep.responses)) == (("w",), names)
    np.testing.assert_allclose(sweep.responses[names[1]][:, 0], [0.6, 0.7])


def test_a_sweep_against_an_angle_keeps_normal_incidence_and_negative_angles():
    rows = [(w, a, 633, w / 10 + a / 100) for w in (2, 3) for a in (-10, 0, 30)]
    long = read(lines([("w", "angle (deg)", "wavelength (nm)", "R"), *rows]))
    wide = read("w,R -10 deg,R 0 deg,R 30 deg\n2,.1,.2,.5\n3,.2,.3,.6\n")
    for sweep in (long, wide):
        assert (sweep.axis.tolist(), sweep.axis_unit) == ([-10, 0, 30], "deg")
        np.testing.assert_allclose(only(sweep), [[0.1, 0.2, 0.5], [0.2, 0.3, 0.6]])


def test_an_outer_diameter_is_no_optical_density():
    rows = [(a, b, x, a / 200) for a, b in ((50, 200), (70, 220), (60, 250)) for x in AXIS]
    assert read(lines([("ID", "OD", "nm", "R"), *rows])).names == ("ID", "OD")


def test_a_phase_needs_its_unit_and_that_of_an_s_parameter_its_sign():
    assert asked("D,nm,T,phase\n1,532,.9,1\n2,532,.8,2\n") == ["phase_unit"]
    network = "# GHz S MA\n1 0.1 0 0.8 30 0.8 30 0.1 0\n"
    assert asked(network, "a.s2p", quantity="transmission_phase") == ["time_convention"]
    sweep = read(network, "a.s2p", quantity="transmission_phase", time_convention="exp(+jwt)")
    assert only(sweep).tolist() == [[-30]]


def test_a_phase_is_interpolated_the_short_way_round():
    rows = [(w, x, 170 + (x - 400) / 5) for w in (1, 2) for x in range(400, 501, 25)]
    rows += [(3, 400, 170), (3, 500, -170)]
    sweep = read(lines([("w", "nm", "Reflection phase (deg)"), *rows]))
    assert abs(only(sweep)[2, 2]) == pytest.approx(180)


@pytest.mark.parametrize("version", ["v7", "v7.3"])
def test_a_mat_file_may_hold_strings_dates_and_tables(version):
    table = pd.DataFrame({"w": DESIGNS[:, 0], "p": DESIGNS[:, 1]})
    extras = {"note": np.array(["final"], "T"), "saved": np.array(["2020-01-01"], "M8[ns]")}
    sweep = read(matlab(version, runs=table, wl_nm=AXIS, R=R, **extras))
    assert (sweep.names, only(sweep).tolist()) == (("w", "p"), R.tolist())
    assert "`saved`" in sweep.warnings[0]


def test_arrays_of_one_run_keep_its_parameters():
    sweep = read(npz(params=DESIGNS[:1], names=["w", "p"], wl_nm=AXIS, R=R[:1]))
    assert (sweep.names, sweep.designs.tolist()) == (("w", "p"), [[80, 350]])


def saved(array):
    np.save(buffer := as_file(""), array)
    return buffer.getvalue()


PARAMETERS = lines([("w", "p"), *DESIGNS])
NUMBERED = [("run", *(f"{x} nm" for x in AXIS)), *np.c_[range(3), R]]


@pytest.mark.parametrize(
    ("files", "answers"),
    [
        ({"geometry.csv": PARAMETERS, "R.txt": lines(R), "wl.txt": lines(AXIS[:, None])}, {}),
        ({"params.csv": PARAMETERS, "spectra.csv": lines([AXIS, *R]), "README": "Hello"}, {}),
        ({"params.csv": PARAMETERS, "y.csv": lines([("nm", *"uvz"), *np.c_[AXIS, R.T]])}, {}),
        ({"params.csv": pd.DataFrame(DESIGNS).to_csv(), "y.csv": lines(NUMBERED)}, {}),
        ({"X.npy": saved(DESIGNS), "Y.npy": saved(R), "lambda.npy": saved(AXIS)}, {}),
        ({"a.csv": PARAMETERS, "b.csv": lines([AXIS, *R])}, {"parameters": ["a.csv"]}),
    ],
    ids=range(6),
)
def test_parameters_spectra_and_axis_may_come_apart(files, answers):
    sweep = read(zipped(files), **NM, **answers)
    assert (sweep.designs.tolist(), sweep.axis.tolist()) == (DESIGNS.tolist(), AXIS.tolist())
    np.testing.assert_array_equal(only(sweep), R)


def test_whole_spectra_are_not_taken_for_parts_by_their_names():
    files = dict.fromkeys(["R_vs_wavelength.txt", "glass.txt"], "nm,R\n400,0.1\n500,0.2\n")
    assert [each.sample for each in survey(zipped(files))] == list(files)


def test_files_whose_runs_are_in_another_order_are_refused():
    files = {"params.csv": "run,w\n1,80\n0,90\n2,70\n", "R.csv": lines(NUMBERED)}
    assert "differ in their `run numbers`" in refused(zipped(files))


def test_a_column_of_text_in_a_table_of_runs_is_listed_or_a_condition():
    files = {f"r{n}.txt": f"nm,R\n400,0.{n}\n500,0.5\n" for n in range(1, 5)}
    files["runs.csv"] = "file,metal,w\nr1.txt,Au,1\nr2.txt,Ag,1\nr3.txt,Au,2\nr4.txt,Ag,2\n"
    assert "`metal`" in read(zipped(files)).warnings[0]
    assert read(zipped(files), conditions=["metal"]).responses["Ag"][:, 0].tolist() == [0.2, 0.4]
