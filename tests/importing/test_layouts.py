"""One sweep, in each layout that users have it in."""

import io
import itertools
import tempfile
from pathlib import Path

import matio
import numpy as np
import pytest
import scipy.io

from lightloom.importing.readers import limits
from lightloom.importing.readers.containers.zips import zip_members
from tests.importing.helpers import as_file, asked, npz, only, read, refused, survey, xlsx, zipped

DESIGNS = np.array([[80.0, 350], [90, 350], [80, 360]])
AXIS = np.array([400.0, 500, 600, 700])
R = np.arange(1, 13).reshape(3, 4) / 16
RUNS = [(w, p, list(zip(AXIS, row, strict=True))) for (w, p), row in zip(DESIGNS, R, strict=True)]
LONG = [(w, p, x, r) for w, p, points in RUNS for x, r in points]
THZ = 299_792.458


def lines(rows, separator=","):
    return "".join(separator.join(map(str, row)) + "\n" for row in rows)


def wide(heading):
    return lines([["w (nm)", "p (nm)", *(heading % x for x in AXIS)], *np.hstack([DESIGNS, R])])


def run_files(name):
    return {name % n: lines([("nm", "R"), *points]) for n, (_, _, points) in enumerate(RUNS, 8)}


def mat(**arrays):
    buffer = io.BytesIO()
    scipy.io.savemat(buffer, arrays, do_compression=True)
    return buffer.getvalue()


def matlab(version, **variables):
    """As MATLAB itself saves them, also strings and tables."""
    with tempfile.TemporaryDirectory() as folder:
        matio.save_to_mat(path := Path(folder, "a.mat"), variables, version)
        return path.read_bytes()


LAYOUTS = {
    "wide": wide("R %g nm"),
    "wide, short headings": wide("R_%gnm"),
    "wide, with a title": "Reflectance\n" + wide("%g nm"),
    "wide, from pandas": lines(
        [n - 1 if n else "", line] for n, line in enumerate(wide("R(%g nm)").splitlines())
    ),
    "long": lines([("w [nm]", "p [nm]", "wavelength [nm]", "R"), *LONG]),
    "long, reversed columns": lines(row[::-1] for row in [("w", "p", "wl_nm", "%R")])
    + lines((100 * r, x, p, w) for w, p, x, r in LONG),
    "COMSOL": "% Model:   a.mph\n% w (nm)    p (nm)    lambda0 (µm)    freq (THz)    "
    "Total reflectance (1)\n"
    + lines(
        (
            (w - 1e-14 * (x > 450), p, x / 1000, THZ / x, r)
            for w, p, x, r in sorted(LONG, key=lambda row: row[2])
        ),
        "    ",
    ),
    "COMSOL, wide": "% w (nm)   p (nm)   "
    + " ".join(f"ewfd.Rtotal (1) @ lambda0={x:g} nm" for x in AXIS)
    + "\n"
    + lines(np.hstack([DESIGNS, R]), "   "),
    "CST": "".join(
        f'#Parameters = {{w={w}; p={p}}}\n#"Wavelength / nm"\t"S{out},1 ({w:.0f}) [{kind}]"\n#---\n'
        + lines(((x, 10 * np.log10(r) if kind == "Magnitude" else 90) for x, r in points), "\t")
        for w, p, points in RUNS
        for out, kind in ((1, "Magnitude"), (1, "Phase"))
    ),
    "CST, older": "".join(
        f"  Wavelength / nm     S1,1 (w={w}, p={p})/abs,dB\n-------\n"
        + lines((("", x, 10 * np.log10(r)) for x, r in points), "    ")
        + "\n"
        for w, p, points in RUNS
    ),
    "HFSS": '"w [nm]","p [nm]","Lambda [nm]","re(S(1,1)) []","im(S(1,1)) []"\n'
    + lines((w, p, x, 0.6 * r**0.5, -0.8 * r**0.5) for w, p, x, r in LONG),
    "HFSS, a column a run": '"Lambda [nm]",'
    + ",".join(f"\"mag(S(1,1)) [] - w='{w}nm' p='{p}nm'\"" for w, p in DESIGNS).replace(
        "90.0n", "0.09u"
    )
    + "\n"
    + lines(np.vstack([AXIS, R**0.5]).T),
    "HFSS, text": "Lambda [nm]"
    + "    dB(S(1,1)) []" * 3
    + "\n           "
    + "".join(f"    w='{w}nm' p='{p}nm'" for w, p in DESIGNS)
    + "\n"
    + lines(np.vstack([AXIS, 10 * np.log10(R)]).T, "    "),
    "xlsx": xlsx(R=[["w", "p", *(f"{x} nm" for x in AXIS)], *np.hstack([DESIGNS, R]).tolist()]),
    "xlsx, a sheet a run": xlsx(**{f"w={w} p={p}": [("nm", "R"), *rows] for w, p, rows in RUNS}),
    "NPZ": npz(params=DESIGNS, param_names=["w", "p"], wavelength_nm=AXIS, R=R),
    "NPZ, vectors": npz(w=DESIGNS[:, 0], p=DESIGNS[:, 1], wl_nm=AXIS[::-1], reflectance=R.T[::-1]),
    "MAT": mat(sweep={"params": DESIGNS, "names": np.array(["w", "p"], object)}, wl_nm=AXIS, R=R),
    "MAT 7.3": matlab(
        "v7.3", param_names=np.array(["w", "p"], "T"), params=DESIGNS, lambda_nm=AXIS, R=R
    ),
    "zip, by name": zipped(
        run_files("runs/r%d.txt")
        | {"runs/list.csv": "file;w;p\nr8.txt;80;350\nr9;90,0;350\nruns/r10.txt;80;360\n"}
        | {"README.md": "My runs", "__MACOSX/._r8.txt": "\0"}
    ),
    "zip, by number": zipped(
        run_files("run_%03d.csv")
        | {"params.xlsx": xlsx(a=[["run", "w", "p"], [8, 80, 350], [9, 90, 350], [10, 80, 360]])}
    ),
    "zip, without a table": zipped(
        {f"w={w}_p={p}.csv": lines([("nm", "R"), *points]) for w, p, points in RUNS}
    ),
    "zip of one file": zipped({"sweep.csv": wide("R %g nm")}),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_sweep(layout):
    sweep = read(LAYOUTS[layout])
    order = [sweep.names.index("w"), sweep.names.index("p")]
    assert (len(sweep.names), sweep.quantity, sweep.dropped) == (2, "reflectance", [])
    assert sweep.designs[:, order].tolist() == DESIGNS.tolist()
    np.testing.assert_allclose(sweep.axis * (1000 if sweep.axis_unit == "um" else 1), AXIS)
    np.testing.assert_allclose(only(sweep), R)


def test_numbered_sizes_are_not_points():
    assert read("a1 (deg),a2 (deg),a3 (deg),R_400nm,R_500nm\n1,2,3,0.1,0.2\n").axis_unit == "nm"
    sweep = read("h1 (nm),h2 (nm),h3 (nm),t1,t2,A 400 nm,A 500 nm\n1,2,3,4,5,0.1,0.2\n")
    assert (sweep.names, sweep.axis.tolist()) == (("h1", "h2", "h3", "t1", "t2"), [400, 500])


@pytest.mark.parametrize(
    "content",
    [
        "w,TE 400 nm,TE 500 nm,TM 400 nm,TM 500 nm\n1,.1,.2,.3,.4\n2,.5,.6,.7,.8\n",
        ",TE,,TM,\nw,400 nm,500 nm,400 nm,500 nm\n1,.1,.2,.3,.4\n2,.5,.6,.7,.8\n",
        "w,nm,A_TE,A_TM\n1,400,.1,.3\n1,500,.2,.4\n2,400,.5,.7\n2,500,.6,.8\n",
        "pol,w,nm,A\nTE,1,400,.1\nTE,1,500,.2\nTE,2,400,.5\nTE,2,500,.6\n"
        "TM,1,400,.3\nTM,1,500,.4\nTM,2,400,.7\nTM,2,500,.8\n",
    ],
    ids=range(4),
)
def test_polarizations_are_responses(content):
    responses = read(content, quantity="absorbance").responses
    assert {name: each.tolist() for name, each in responses.items()} == {
        "TE": [[0.1, 0.2], [0.5, 0.6]],
        "TM": [[0.3, 0.4], [0.7, 0.8]],
    }


def test_a_nested_sweep_is_known_by_the_lengths_of_its_vectors():
    values = np.random.default_rng(0).random((4, 2, 3))
    sweep = read(npz(wl_nm=AXIS, w=[1, 2], h=[5, 6, 7], T=values))
    assert sweep.designs.tolist() == [list(each) for each in itertools.product([1, 2], [5, 6, 7])]
    np.testing.assert_array_equal(only(sweep)[4], values[:, 1, 1])


def test_which_way_a_square_array_runs_is_a_question():
    content = npz(w=[1, 2, 3], wl_nm=AXIS[:3], R=R[:, :3])
    assert asked(content) == ["runs_in"]
    np.testing.assert_array_equal(only(read(content, runs_in="rows")), R[:, :3])
    np.testing.assert_array_equal(only(read(content, runs_in="columns")), R[:, :3].T)


def test_a_missing_axis_is_a_question():
    table = lines([("w", "p", "y1", "y2", "y3", "y4"), *np.hstack([DESIGNS, R])])
    for content in (npz(params=DESIGNS, spectrum=R), table):
        assert set(asked(content)) == {"axis_start", "axis_unit", "quantity"}
        sweep = read(content, axis_start=700, axis_stop=400, axis_unit="nm", quantity="absorbance")
        np.testing.assert_array_equal(only(sweep), R[:, ::-1])


def test_a_long_table_without_a_header_is_read_by_column_numbers():
    assert "axis_column" in refused(lines(LONG))
    sweep = read(lines(LONG), axis_column="3", columns=["4"], axis_unit="nm", quantity="other")
    np.testing.assert_array_equal(only(sweep), R)


def test_failed_runs_are_dropped_counted_and_explained():
    values, designs = np.full((7, 4), 0.5), np.arange(14.0).reshape(7, 2)
    values[1, 2], values[2], values[3, 0], designs[4, 0] = np.nan, 0, 40, 1e300
    reliable = np.arange(28).reshape(7, 4) != 21
    sweep = read(npz(params=designs, wl_nm=AXIS, A=values, reliable=reliable))
    assert sweep.designs[:, 1].tolist() == [1, 13]
    reasons = {each.runs: each.reason for each in sweep.dropped}
    for run, word in {1: "NaN", 2: "unused", 3: "outside", 4: "parameters", 5: "mask"}.items():
        assert word in reasons[run,]


def test_an_unused_row_of_reflectance_is_not_a_perfect_absorber():
    sweep = read(npz(params=DESIGNS, wl_nm=AXIS, R=R * [[1], [1], [0]]), transmittance=0)
    np.testing.assert_array_equal(only(sweep), 1 - R[:2])


def test_which_way_a_mask_points_is_a_question():
    content = npz(params=DESIGNS, wl_nm=AXIS, R=R, mask=[True, False, True])
    assert asked(content) == ["mask_marks"]
    assert read(content, mask_marks="good").designs[:, 0].tolist() == [80, 80]
    assert read(content, mask_marks="bad").designs[:, 0].tolist() == [90]


def test_runs_on_differing_axes_are_interpolated_where_they_overlap():
    axes = {
        1: [400, 500, 600, 700],
        2: [390, 550, 705],
        3: [395, 450, 520, 610, 702],
        4: [400, 450],
    }
    sweep = read("w,nm,R\n" + lines((w, x, x * w / 4000) for w in axes for x in axes[w]))
    assert sweep.axis.tolist() == [400, 500, 600, 700]
    np.testing.assert_allclose(only(sweep), np.outer([1, 2, 3], sweep.axis) / 4000)
    assert [each.runs for each in sweep.dropped] == [(3,)]
    assert "interpolated" in sweep.warnings[0]


def test_a_long_table_that_was_cut_short_loses_its_last_run():
    sweep = read(lines([("w", "p", "nm", "R"), *LONG[:-1]]))
    assert (len(sweep.designs), sweep.dropped[0].runs) == (2, (2,))


def test_an_unseen_parameter_is_refused():
    rows = [
        (w, metal, x, x / 1000 + (metal == "Au") / 9)
        for w in (1, 2)
        for metal in ("Au", "Ag")
        for x in AXIS
    ]
    assert "tells them apart" in refused(lines([("w", "metal", "nm", "R"), *rows]))


def test_a_zip_drops_the_runs_whose_files_fail():
    table = "file,w\nr8.txt,1\nr9.txt,2\nr10.txt,3\nr11.txt,4\n"
    sweep = read(zipped(run_files("r%d.txt") | {"r9.txt": "Out of memory", "runs.csv": table}))
    assert sweep.designs.ravel().tolist() == [1, 3]
    assert [each.runs for each in sweep.dropped] == [(1,), (3,)]


@pytest.mark.parametrize(
    "table",
    [
        "file,w,p\n,nm,nm\nr8.txt,80,350\nr9.txt,90,350\nr10.txt,80,360\n",
        "file,w (nm),p (nm)\nr8.txt,80,350\nr9.txt,90,350,redone\nr10.txt,80,360\n",
        "Sweep,2,final\nrun,w (nm),p (nm),error\n8,80,350,\n9,90,350,\n10,80,360,\n",
        "# run w (nm) p (nm)\n8.0 80 350\n9.0 90 350\n1.00e+01 80 360\n",
    ],
)
def test_a_table_of_runs_is_the_same_however_it_was_saved(table):
    sweep = read(zipped(run_files("r%d.txt") | {"runs.csv": table}))
    assert (sweep.names, sweep.units, sweep.dropped) == (("w", "p"), ("nm", "nm"), [])
    np.testing.assert_array_equal(np.hstack([sweep.designs, only(sweep)]), np.hstack([DESIGNS, R]))


def test_a_table_of_runs_with_a_stray_separator_is_refused():
    table = "file,w,p\nr8.txt,80,350\nr9.txt,90,5,350\nr10.txt,80,360\n"
    message = refused(zipped(run_files("r%d.txt") | {"runs.csv": table}))
    assert "`runs.csv`: Row 2 of its numbers has more cells" in message


def test_a_run_with_none_of_the_responses_is_not_lost_unseen():
    labels = ["Reflectance", "Field", "Reflectance"]
    sweep = read("".join(f"# w={w}\nnm,{x}\n400,0.1\n500,0.2\n" for w, x in enumerate(labels)))
    assert sweep.designs.ravel().tolist() == [0, 2]
    assert sweep.warnings[0] == "Runs that have only `Field` are left out."


def test_a_column_with_the_folder_does_not_give_each_run_every_file():
    table = "folder,file,w\nout,r8.txt,1\nout,r9.txt,2\nout,r10.txt,3\n"
    sweep = read(zipped(run_files("out/r%d.txt") | {"runs.csv": table}))
    np.testing.assert_array_equal(only(sweep), R)


def test_a_zip_never_pairs_rows_with_files_by_their_order():
    content = zipped(run_files("r%d.txt") | {"parameters.csv": "w,p\n8,1\n9,2\n10,3\n"})
    assert "which file each row is for" in refused(content)


def test_a_zip_that_expands_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**20)
    content = zipped({"a.csv": "0" * 2**21})
    assert "expands to over 1 MiB" in refused(content)
    twice = zipped({f"{n}.npz": zipped({"a.npy": "0" * 2**19}) for n in range(3)})
    assert "expands to over 1 MiB" in refused(twice)
    assert "expands to over 1 MiB" in refused(mat(R=np.zeros((600, 600))))


def test_a_mat_file_that_crashes_its_parser_is_refused():
    buffer = io.BytesIO()
    scipy.io.savemat(buffer, {"R": R})
    content = bytearray(buffer.getvalue())
    content[177] = 0x70  # No such type of number. SciPy 1.16 ends with a segmentation fault.
    assert "truncated or damaged" in refused(bytes(content))


def test_a_zip_yields_only_the_users_files():
    members = zip_members(as_file(zipped({"a/": "", "a/b.s2p": "1", "a/.DS_Store": "2"})))
    assert list(members) == ["a/b.s2p"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (npz(params=DESIGNS, R=R, param_names=np.array(["w", "p"], object)), "is a pickle"),
        (LAYOUTS["NPZ"][:-200], "truncated or damaged"),
        (npz(params=DESIGNS, R=R, names=DESIGNS.view("U2")), "truncated or damaged"),
        (zipped({"a.zip": zipped({"a.csv": "1"})}), "inside a zip"),
        (npz(params=DESIGNS[:2], wl_nm=AXIS, R=R), "there are 3 spectra"),
        ("x (um),y (um),E\n0,0,0.1\n10,0,0.2\n", "not a spectrum: none of"),
        ("% x   y   E (V/m) @ freq=5E14\n0  0  1.2\n1  0  1.3\n", "not a spectrum: it is a field"),
        ("w,T\n1 nm,0.1\n2,0.2\n", "mixes the units none and nm"),
        ("w,R 400 nm,R 500 nm\n1,,\n2,nan,nan\n", "no rows of numbers"),
        ("w,#REF!,500,600\n1,.1,.2,.3\n2,.1,.2,.3\n", "Column 2 is headed `#REF!`"),
        ("pol,nm,R\nTE,1,.1\nTE,2,.2\nTM,1,.1\nTM.,2,.2\n", "Row 4 of its numbers says neither"),
    ],
    ids=range(11),
)
def test_what_is_no_sweep_is_refused_with_its_cause(content, cause):
    assert cause in refused(content)


@pytest.mark.parametrize("runs_last", [False, True])
def test_pairs_of_layouts_and_far_fields(runs_last):
    rng = np.random.default_rng(0)
    geometry, amplitude = rng.random((5, 2, 3)), rng.random((5, 4))
    amplitude[1, 2] = np.nan
    written = (np.moveaxis(each, 0, -1 if runs_last else 0) for each in (geometry, -1j * amplitude))
    pairs = read(npz(geometry=next(written), amplitude=next(written), theta_deg=[90, 60, 30, 0]))
    np.testing.assert_array_equal(pairs.geometry, geometry[[0, 2, 3, 4], None])
    np.testing.assert_array_equal(pairs.amplitude, amplitude[[0, 2, 3, 4], ::-1])
    assert (pairs.theta_deg.tolist(), pairs.dropped[0].runs) == ([0, 30, 60, 90], (1,))


def test_samples_keep_their_own_axes_and_quantities():
    text = "film,,glass,,\nWavelength (nm),%R,Wavelength (nm),Abs,\n700,40,600,1,\n600,50,500,2,\n"
    film, glass = survey(text + "500,60,,,\n\nfilm,\nStart (nm)   700.0\n<Current> , 225.0\n")
    assert (film.sample, film.runs.quantity, only(film.runs).tolist()) == (
        "film",
        "reflectance",
        [[0.6, 0.5, 0.4]],
    )
    assert (glass.runs.axis.tolist(), only(glass.runs).tolist()) == ([500, 600], [[0.01, 0.1]])


def test_a_wide_table_keeps_its_header_when_its_last_column_is_empty():
    text = "w,400 nm,500 nm,600 nm,notes\n1,0.1,0.2,0.3,\n2,0.4,0.5,0.6,\n"
    sweep = read(text, quantity="absorbance")
    assert (sweep.names, only(sweep).tolist()) == (("w",), [[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]])
