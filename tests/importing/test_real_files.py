"""Exports of real solvers and instruments, against readings that were made without lightloom."""

import pytest

from tests.importing.helpers import only, read, real_file, refused, survey

T, R = "transmittance", "reflectance"


@pytest.mark.parametrize(
    ("name", "questions", "shape", "unit", "quantity", "point", "value"),
    [
        ("comsol_long_sweep.txt", ["columns"], (5, 9), "nm", "other", 400, 0.01343044),
        ("cst_sweep_s11.txt", [], (4, 1001), "THz", R, 0.1, 10**-0.02111464),
        ("lumerical_transmission.txt", [], (1, 2000), "nm", T, 1600, 0.00489714),
        ("hfss_report.csv", [], (1, 40), "GHz", R, 20, 3.730442e-13**2),
        ("hfss_2port.s2p", [], (1, 101), "GHz", "absorbance", 75, 0.03153619),
        ("hfss_4port.s4p", [], (1, 5), "GHz", "absorbance", 0.9, 1 - 6.405535e-4**2),
        ("cary_single.csv", [], (1, 141), "nm", T, 899.9958, 10**-0.03348614),
        ("cary_multi.csv", [], (1, 121), "nm", T, 800.0541, 10**-0.02885507),
        ("shimadzu.txt", ["quantity", "axis_unit"], (1, 821), "nm", "other", 340, 0.1308),
        ("jasco.txt", [], (1, 1251), "nm", T, 2000, 10**-0.02884),
        ("ocean_optics.txt", ["quantity"], (1, 2048), "nm", "other", 1013.55, 172.6),
        ("perkinelmer_transmission.asc", [], (1, 1001), "nm", T, 1200, 0.89940565),
        ("perkinelmer_out_of_range.asc", [], (1, 41), "nm", T, 800, 6.86813676),
        ("acrylic.csv", [], (1, 226), "nm", T, 250, 10**-4.4126),
        ("microscope_reflectance.csv", [], (1, 864), "nm", R, 200.661, 0.36492891),
    ],
)
def test_a_real_export(name, questions, shape, unit, quantity, point, value):
    reading = survey(real_file(f"samples/{name}"), name)[0]
    sweep = reading.runs
    assert list(reading.questions) == questions
    assert (only(sweep).shape, sweep.axis_unit, sweep.quantity) == (shape, unit, quantity)
    place = sweep.axis.tolist().index(pytest.approx(point))
    assert only(sweep)[0, place] == pytest.approx(value, rel=1e-6, abs=0)


def test_the_parameters_of_real_sweeps():
    comsol = read(real_file("samples/comsol_long_sweep.txt"), columns=["10"])
    assert (comsol.names, comsol.designs.ravel().tolist()) == (("d_gsp",), [2, 5, 10, 20, 50])
    assert only(comsol)[-1, -1] == pytest.approx(1.470275e-4)
    cst = read(real_file("samples/cst_sweep_s11.txt"), parameters=["fl", "pl"])
    assert cst.designs.tolist() == [[10.5, 14], [9.5, 16], [9, 17], [8.5, 18]]


def test_each_sample_of_a_real_spectrometer_has_its_own_axis():
    lengths = [len(each.runs.axis) for each in survey(real_file("samples/cary_multi.csv"))]
    assert lengths == [121, 196, *[301] * 7, 401, 101]


def test_a_real_field_is_not_a_spectrum():
    assert "not a spectrum: it is a field" in refused(real_file("samples/comsol_wide_field.txt"))


def test_a_real_scan_of_the_angle():
    sweep = read(real_file("samples/comsol_angle_table.txt"))
    assert (sweep.axis_unit, sweep.axis[:3].tolist(), sweep.quantity) == ("deg", [0, 1, 2], "other")


@pytest.mark.parametrize(
    ("family", "runs", "firsts"),
    [
        ("A", 499, {"absorbance": 0.79021}),
        ("B", 498, {"absorbance": 0.68740}),
        ("C", 487, {"TE": 0.67175, "TM": 0.86551}),
    ],
)
def test_a_published_dataset_keeps_its_reliable_designs(family, runs, firsts):
    sweep = read(real_file(f"datasets/pbtl-mim/struct_{family}_500_redesign.npz"), axis_unit="nm")
    assert (len(sweep.designs), sum(each.count for each in sweep.dropped)) == (runs, 500 - runs)
    assert {k: v[0, 0] for k, v in sweep.responses.items()} == pytest.approx(firsts, abs=1e-5)
