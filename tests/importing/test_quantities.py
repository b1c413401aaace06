"""What the values mean, and the questions that keep it from being guessed."""

import numpy as np
import pytest

from lightloom.importing.readers import Findings, read_network
from lightloom.problems.errors import InvalidInputError
from tests.importing.helpers import as_file, asked, only, read, refused, zipped

TWO_PORT = "# GHZ S MA\n1 0.1 0 0.8 0 0.2 0 0.3 0\n"
JASCO = "XUNITS\tNANOMETERS\nYUNITS\tABSORBANCE\nNPOINTS\t2\nXYDATA\n500\t1\n400\t1\n"
PERKINELMER = "PE UV\n1\n0 0\n#GR\nnm\n%R\n1.0\n0.0\n500\n-100\n2\n8\n9\n1\n#DATA\n500\t1\n400\t1\n"


def spectrum(label, value):
    return f'Wavelength (nm),"{label}"\n400,{value}\n500,{value}\n'


@pytest.mark.parametrize(
    ("content", "quantity", "power"),
    [
        (spectrum("Abs", 1.0), "transmittance", 0.1),
        (spectrum("Optical density", 2), "transmittance", 0.01),
        (spectrum("Absorptance (1)", 0.3), "absorbance", 0.3),
        (spectrum("%R", 0.4), "reflectance", 0.004),
        (spectrum("REFLECTIVITY", 40), "reflectance", 0.4),
        (spectrum("T [dB]", -10), "transmittance", 0.1),
        (spectrum("|S11|", 0.5), "reflectance", 0.25),
        (spectrum("dB(S(2,1)) []", -6.0206), "transmittance", 0.25),
        (spectrum("abs(ewfd.S11)^2", 0.5), "reflectance", 0.5),
        (spectrum("ewfd.S21 (1)", "0.3-0.4i"), "transmittance", 0.25),
        (spectrum("SZmin(1),Zmax(1) [Magnitude]", 0.5), "transmittance", 0.25),
        (spectrum("S-parameter, dB, 21 component (dB)", -10), "transmittance", 0.1),
        (spectrum("Absorption (1) [Real]", 0.3), "absorbance", 0.3),
        (spectrum("re(S(1,1)) []", 0.3), "other", 0.3),
        (spectrum("Absorption cross section (um^2)", 0.5), "other", 0.5),
        ("Created as New Dataset,\nnm,A\n500,1\n400,1\n", "transmittance", 0.1),
        (JASCO, "transmittance", 0.1),
        (PERKINELMER, "reflectance", 0.01),
    ],
)
def test_a_label_gives_the_quantity_and_the_scale(content, quantity, power):
    sweep = read(content)
    assert sweep.quantity == quantity
    np.testing.assert_allclose(only(sweep), [[power, power]], rtol=1e-5)


@pytest.mark.parametrize(
    ("content", "questions", "answers", "power"),
    [
        (
            "400,0.4\n500,0.4\n",
            ["quantity", "axis_unit"],
            {"quantity": "reflectance", "scale": "percent", "axis_unit": "nm"},
            0.004,
        ),
        (spectrum("Absorbance", 1), ["scale"], {"scale": "optical_density"}, 0.1),
        (spectrum("A", 0.3), ["scale"], {"scale": "fraction"}, 0.3),
        (spectrum("T", -0.4), ["scale"], {"scale": "negative_fraction"}, 0.4),
        (spectrum("R", 3), ["scale"], {"scale": "percent"}, 0.03),
        (spectrum("Reflection coefficient", 0.5), ["scale"], {"scale": "amplitude"}, 0.25),
        (
            "lambda(m), Y\n7e-07, 0.42\n6.9e-07, 0.42\n",
            ["quantity"],
            {"quantity": "transmittance"},
            0.42,
        ),
        (
            "pixel,R\n400,0.5\n500,0.5\n",
            ["axis_unit"],
            {"axis_unit": "nm"},
            0.5,
        ),
    ],
    ids=range(8),
)
def test_what_is_open_is_asked_and_then_answered(content, questions, answers, power):
    assert asked(content) == questions
    assert all(f"{field}:" in refused(content) for field in questions)
    np.testing.assert_allclose(only(read(content, **answers)), power)


def test_absorbance_needs_both_r_and_t():
    density, reflectance = spectrum("Abs", 1.0), spectrum("R", 0.3)
    assert asked(density, quantity="absorbance") == ["reflectance"]
    assert asked(reflectance, quantity="absorbance") == ["transmittance"]
    np.testing.assert_allclose(only(read(density, quantity="absorbance", reflectance=0)), 0.9)
    np.testing.assert_allclose(only(read(reflectance, transmittance=0.1)), 0.6)
    both = "w,nm,R,T\n1,400,0.3,0\n1,500,0.2,0\n2,400,0.1,0\n2,500,0.4,0\n"
    np.testing.assert_allclose(only(read(both)), [[0.7, 0.8], [0.9, 0.6]])
    assert only(read(both, quantity="reflectance")).tolist() == [[0.3, 0.2], [0.1, 0.4]]


def test_abs_beside_a_spectrometers_other_column_is_still_optical_density():
    sweep = read("nm,Abs,%T\n400,1,10\n500,1,10\n")
    assert (sweep.quantity, only(sweep).tolist()) == ("transmittance", [[0.1, 0.1]])
    assert asked("nm,Absorbance,%T\n400,1,10\n500,1,10\n") == ["scale"]
    assert read("nm,A,R,T\n400,.5,.3,.2\n500,.6,.3,.1\n").quantity == "absorbance"


def test_a_thickness_named_t_is_not_a_transmittance():
    sweep = read("t,nm,R\n0.02,400,0.3\n0.02,500,0.2\n")
    assert (sweep.names, sweep.quantity) == (("t",), "reflectance")


def test_a_wrong_label_can_be_corrected():
    assert read(spectrum("T", 0.3), holds="reflectance").quantity == "reflectance"
    np.testing.assert_allclose(only(read(spectrum("Abs", 0.3), holds="absorbance")), 0.3)


def test_a_total_outranks_its_orders_and_orders_alone_are_a_question():
    text = "nm;Reflectance, order 0;Reflectance, order 1;%s\n400;.1;.2;.3\n500;.1;.2;.3\n"
    np.testing.assert_allclose(only(read(text % "Total reflectance", transmittance=0)), 0.7)
    assert asked(text % "Reflectance, order 2", transmittance=0) == ["columns"]


def test_a_descending_axis_gives_the_same_as_an_ascending_one():
    sweep = read("nm,Absorptance\n700,0.2\n550,0.8\n400,0.5\n")
    assert np.interp(475, sweep.axis, only(sweep)[0]) == pytest.approx(0.65)


@pytest.mark.parametrize(
    ("heading", "unit", "first"),
    [
        ("lambda0 (µm)", "um", 2),
        ("Energy [eV]", "eV", 2),
        ("f (MHz)", "GHz", 0.002),
        ("cm-1", "THz", 0.0599584916),
    ],
)
def test_an_axis_keeps_its_unit_or_takes_the_nearest(heading, unit, first):
    sweep = read(f"{heading},R\n3,0.1\n2,0.2\n0,0.3\n")
    assert (sweep.axis_unit, sweep.axis[0], len(sweep.axis)) == (unit, pytest.approx(first), 2)


def test_a_measurement_outside_0_to_1_is_kept_with_a_warning():
    sweep = read(spectrum("%T", 183))
    assert (only(sweep)[0, 0], "outside 0 to 1" in sweep.warnings[0]) == (1.83, True)


def test_s21_and_s12_do_not_swap():
    network = read_network(as_file(TWO_PORT), "a.S2P", Findings())
    assert network.frequency_hz.tolist() == [1e9]
    assert network.s[0].tolist() == [[0.1, 0.2], [0.8, 0.3]]
    np.testing.assert_allclose(only(read(TWO_PORT, "a.s2p")), 0.35)
    np.testing.assert_allclose(only(read(TWO_PORT, "a.s2p", port="2")), 0.87)


def test_touchstone_options_come_in_any_order_and_may_say_thz():
    network = read_network(as_file("# ri R 377 THz\n27,5 0,1 0,2\n"), "a.s1p", Findings())
    assert (network.frequency_hz.item(), network.s.item()) == (27.5e12, 0.1 + 0.2j)


def test_every_mode_of_a_port_is_summed():
    names = "! Port[1] = Top:1\n! Port[2] = Top:2\n! Port[3] = Bottom:1\n"
    text = f"# GHz S MA\n{names}1 .1 0 .4 0 0 0\n.2 0 .5 0 0 0\n.3 0 .6 0 0 0\n"
    responses = read(text, "a.s3p", quantity="reflectance").responses
    assert {name: each.item() for name, each in responses.items()} == pytest.approx(
        {"mode 1": 0.05, "mode 2": 0.41}
    )


def test_a_zip_of_touchstone_files_has_its_parameters_in_their_comments():
    sweep = read(zipped({f"{w}.s2p": f"! Variables:\n!  w = {w}um\n{TWO_PORT}" for w in (3, 4)}))
    assert (sweep.names, sweep.units, sweep.designs.tolist()) == (("w",), ("um",), [[3], [4]])


@pytest.mark.parametrize(
    ("content", "name", "cause"),
    [
        (TWO_PORT + "2 0.1 0 0.8\n", "a.s2p", "truncated"),
        ("# GHz S MA\n1 0.1 0\n", "a.s2p", "cut short"),
        (TWO_PORT + "0.5 0.1 0 0.8 0 0.2 0 0.3 0\n", "a.s2p", "do not ascend"),
        (TWO_PORT, "a.txt", "how many ports"),
        (TWO_PORT.replace(" S ", " Z "), "a.s2p", "Z-parameters"),
        ("[Version] 2.0\n# GHz S MA\n[Number of Ports] 2\n[Reference] 50\n", "a.ts", "missing"),
        (b"\x80\x04cos\nsystem\n.", "a.s2p", "option line|not a kind"),
    ],
    ids=range(7),
)
def test_a_faulty_touchstone_file_is_refused(content, name, cause):
    with pytest.raises(InvalidInputError, match=cause):
        read_network(as_file(content), name, Findings())


@pytest.mark.parametrize("whole", [JASCO, PERKINELMER], ids=["JASCO", "PerkinElmer"])
def test_a_measurement_with_fewer_points_than_promised_is_refused(whole):
    assert "truncated" in refused(whole.replace("\t2\n", "\t9\n").replace("\n2\n", "\n9\n"))
