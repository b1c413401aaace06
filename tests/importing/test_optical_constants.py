import numpy as np
import pytest

from lightloom.importing.contract.files import MaterialAnswers
from lightloom.importing.readers import Upload, read_optical_constants
from lightloom.problems.errors import InvalidInputError
from tests.importing.helpers import as_file, real_file, xlsx

YAML = "DATA:\n  - type: tabulated %s\n    data: |\n        0.4 %s\n        0.6 %s\n"


def constants(content, axis_unit=None, name="metal.txt", **answers):
    answers = MaterialAnswers(axis_unit=axis_unit, **answers)
    return read_optical_constants([Upload(name, as_file(content))], answers)


@pytest.mark.parametrize(
    ("content", "axis_unit"),
    [
        ("Wavelength (nm),n,k\n600,2,4\n400,1,3\n", None),
        ("K;N;Wavelength, µm\n3;1;0,4\n4;2;0,6\n", None),
        ("0.4 1 3\n0.6 2 4\n", "um"),
        ("eV,index\n3.099604961,1+3i\n2.066403307,2+4i\n", None),
        ("wl,n\n0.4,1\n0.6,2\n\nwl,k\n0.2,2\n0.8,5\n", None),
        ("nm,Re(index),nm,Im(index)\n400,1,200,2\n600,2,800,5\n,,900,9\n", None),
        ("film\nAngstroms\nnk\n4000 1 3\n6000 2 4\n", None),
        ("nm,eps',eps''\n400,-8,6\n600,-12,16\n", None),
        (YAML % ("nk", "1 3", "2 4"), None),
        (YAML % ("n", 1, 2) + (YAML % ("k", 3, 4)).removeprefix("DATA:\n"), None),
        (xlsx(a=[["nm", "Refractive index", "Extinction"], [400, 1, 3], [600, 2, 4]]), None),
    ],
    ids=range(11),
)
def test_every_form_gives_the_same_constants(content, axis_unit):
    np.testing.assert_allclose(constants(content, axis_unit), [[400, 600], [1, 2], [3, 4]])


def test_a_point_that_comes_twice_is_averaged():
    assert constants("nm,n\n400,1\n500,2\n500,3\n600,4\n")[1].tolist() == [1, 2.5, 4]


def test_without_k_there_is_no_loss():
    assert constants("nm,n\n400,1.5\n600,1.4\n")[2].tolist() == [0, 0]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("nm,n,k\n400,1,-6\n600,1,-7\n", "n − ik"),
        ("nm,n,k\n400,1,-0.001\n600,1,7\n", "noise"),
        ("wl,n,k\n400,1,6\n600,1,7\n", "The axis has no unit"),
        ("nm,n,loss\n400,1,6\n600,1,7\n", "Head them"),
        ("nm,n,k\n400,-9,6\n600,-20,7\n", "permittivity"),
        ("nm,n,k\n400,1,\n500,1,6\n600,1,7\n", "Row 1 of its numbers lacks k"),
        ("nm,n,extinction (1/cm)\n400,1,6\n600,1,7\n", "Head them"),
        ("nm,n,k\n400,1,6\n500,1,6\nSilver\n600,2,7\n", "`Silver` stands between its rows"),
        ("nm,n,k\n400,1,6\n600,1,7\nnm,n,k\n400,2,6\n600,2,7\n", "Send one material"),
        ("nm,n,k\n400,1,6\n", "fewer than two"),
        ("DATA:\n  - type: formula 1\n    coefficients: 0 1 2\n", "a formula"),
        ("DATA:\n  - !!python/object/apply:os.getcwd []\n", "damaged"),
    ],
)
def test_a_doubtful_table_is_refused_with_its_cause(content, cause):
    with pytest.raises(InvalidInputError, match=cause):
        constants(content)


@pytest.mark.parametrize(
    ("name", "n", "k"),
    [("Al_Rakic", 1.0152, 6.6273), ("Au_Johnson", 0.4241, 2.4721), ("TiO2_Sarkar", 2.1644, 0)],
)
def test_real_files_of_the_database(name, n, k):
    wavelength_nm, *parts = constants(real_file(f"materials/{name}.yml"))
    assert [np.interp(550, wavelength_nm, each) for each in parts] == pytest.approx(
        [n, k], abs=1e-4
    )
