import json
import re
import socket
from pathlib import Path
from unittest.mock import Mock

import matplotlib as mpl
import numpy as np
import pytest

from lightloom.cli.main import COMMANDS
from lightloom.client import JobHandle
from tests.client.conftest import AXIS_NM, DESIGN, EXAMPLES, ODD_NAME, peak
from tests.client.service import TINY

PARAMETERS = " ".join(f"{name}={value}" for name, value in DESIGN.items())


@pytest.fixture(autouse=True)
def _text_in_plots():
    with mpl.rc_context({"svg.fonttype": "none"}):
        yield


def row(table, name):
    (line,) = (each for each in table.splitlines() if each.startswith(name))
    return line.removeprefix(name).split()


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help(lightloom, command):
    status, out, _ = lightloom(f"{command} --help")
    assert (status, out.split()[:3]) == (0, ["usage:", "lightloom", command])


def test_a_measured_file_is_fitted_once_its_question_is_answered(lightloom):
    axis_nm, absorbance = np.loadtxt(EXAMPLES / "target.csv", delimiter=",", skiprows=1).T
    np.savetxt(
        "film.txt", np.c_[axis_nm, 100 * (1 - absorbance)][::-1], "%g", "\t", header="nm\t%R"
    )
    status, out, err = lightloom("design film.txt")
    assert (status, out, err[:28]) == (1, "", "lightloom: --transmittance: ")
    line = "design film.txt --transmittance 0 --measured --top-k 1 --plot a.svg --gds a.gds"
    status, out, _ = lightloom(f"{line} --bounds p=360 --bounds h2=90 --bounds h3=120")
    width_nm, sign, _ = row(out, "w (nm)")
    assert (status, float(width_nm), sign) == (0, pytest.approx(108, abs=1), "±")
    assert ">target<" in Path("a.svg").read_text()
    assert Path("a.gds").stat().st_size > 100


def test_json_is_all_that_scripts_get(lightloom, loom):
    status, out, _ = lightloom(f"spectrum --json {PARAMETERS} --set axis_unit=eV")
    assert status == 0
    assert json.loads(out) == loom.spectrum(DESIGN, axis_unit="eV").model_dump()
    status, out, err = lightloom(
        "far-field --json --set pattern_step_deg=45", EXAMPLES / "blocks.csv"
    )
    assert err.splitlines() == [f"warning: {each}" for each in json.loads(out)["warnings"]] != []


def test_the_engines_are_set_side_by_side(lightloom):
    _, out, _ = lightloom(
        "far-field --block 5 --compare --db --plot a.svg", EXAMPLES / "blocks.csv"
    )
    solver_um, surrogate_um = map(float, row(out, "167 "))
    assert surrogate_um == pytest.approx(solver_um, rel=0.01)
    assert "θ is measured from +z" in Path("a.svg").read_text("utf-8")


def test_names_stay_text_in_the_tables_and_plots_of_an_own_model(lightloom, own_model):
    line = f"design --model {own_model} --plot a.svg"
    status, out, err = lightloom(
        f"{line} --min TM:600:700=-99 --csv a.csv --bounds", f"{ODD_NAME}=50"
    )
    assert status == 0, err
    assert row(out, ODD_NAME)[0] == "50"
    assert row(out, "TM ≥ -99 at 600–700 nm")[0] == "pass"
    assert all(each in Path("a.svg").read_text() for each in (ODD_NAME, ">TM<"))
    assert f",'{ODD_NAME}," in Path("a.csv").read_text()

    _, out, _ = lightloom(f"spectrum --model {own_model} --plot b.svg w=150", f"{ODD_NAME}=50")
    assert (row(out, "wavelength (nm)"), row(out, "500").count("±")) == (["TE", "TM"], 2)
    assert ODD_NAME in Path("b.svg").read_text()
    assert r"\x1b[2J[red]x" in lightloom("datasets").out
    assert row(lightloom(f"models {own_model}").out, "responses") == ["TE,", "TM"]


def test_a_file_is_the_target_of_one_response(lightloom, own_model):
    np.savetxt("te.csv", np.c_[AXIS_NM, peak(150)], "%g", ",", header="wavelength (nm),Q")
    line = f"design te.csv --model {own_model} --quantity other --response TM --plot a.svg"
    assert row(lightloom(line).out, "checked by")[0] == "surrogate"
    assert ">target<" in Path("a.svg").read_text()


def test_a_sweep_is_previewed_and_stored(lightloom):
    _, out, _ = lightloom("upload --preview --plot a.svg", EXAMPLES / "sweep.csv")
    assert (row(out, "runs"), row(out, "question 1")[0]) == (["60"], "--quantity:")
    assert "w = 117, h1 = 214" in Path("a.svg").read_text()
    _, out, _ = lightloom("upload --quantity absorbance", EXAMPLES / "sweep.csv")
    (dataset,) = row(out, "dataset")
    assert lightloom(f"datasets {dataset} --download a.csv --delete").status == 0
    assert len(Path("a.csv").read_text().splitlines()) == 61
    assert lightloom(f"datasets {dataset}").status == 1


def test_a_model_is_trained_tuned_moved_and_deleted(lightloom):
    job = lightloom("generate absorber 12 --no-wait").out.strip()
    dataset = json.loads(lightloom(f"jobs {job} --wait --json").out)["result"]["dataset"]
    network = json.dumps(TINY | {"members": 0})
    (parent,) = row(
        lightloom(f"train {dataset} --epochs 1 --set", f"network={network}").out, "model"
    )
    status, out, _ = lightloom(f"finetune {parent} {dataset} --epochs 2 --plot a.svg")
    assert (status, len(row(out, "surrogate_mse"))) == (0, 3)
    assert "from scratch, validation" in Path("a.svg").read_text()

    assert lightloom(f"models {parent} --download a.safetensors --delete --force").status == 0
    assert parent not in lightloom("models").out
    assert json.loads(lightloom("models --upload a.safetensors --json").out)["dataset"] == dataset
    assert row(lightloom("jobs").out, job)[:3] == ["generate", "succeeded", "100%"]
    lightloom(f"jobs {job} --delete")
    assert job not in lightloom("jobs").out


def test_a_cancelled_job_fails_the_wait(lightloom):
    job = lightloom("generate absorber 2000 --no-wait").out.strip()
    assert row(lightloom(f"jobs {job} --cancel").out, "state") == ["cancelled"]
    assert lightloom(f"jobs {job} --wait --json") == (1, "", f"lightloom: {job} was cancelled.\n")


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("design", 2, "give a file, or bands"),
        ("design --min 530=0.7", 2, "not of the form 530:550=0.7"),
        ("design --min 530:550=0.7 --plot a.doc", 2, "must end in one of"),
        ("design --min 530:550=0.7 --gds missing/a.gds", 2, "a folder that exists"),
        ("design --min 530:550=0.7 --top-k 0", 1, "--top-k: "),
        ("design --min 530:550=0.7 --bounds h2=62 --grid 5", 1, "`grid` or `bounds`"),
        ("design missing.csv", 1, "missing.csv: No such file"),
        ("spectrum p=360", 1, "'w' is missing"),
        ("spectrum p=nan", 2, "not a number"),
        ("spectrum p=1 p=2", 2, "given twice"),
        ("spectrum --problem missing.yaml", 2, "missing.yaml: No such file"),
        ("spectrum --axis 400", 2, "not of the form 400:700"),
        ("design --between 1:2=3", 2, "not of the form 530:550=0.7:0.8"),
        ("yield p=360 --error p=1", 2, "give bands"),
        ("far-field .", 1, ".: Is a directory"),
        ("jobs --limit 0", 2, "--limit: '0' is not a whole number"),
        ("serve --port 99999", 2, "from 1 to 65535"),
        ("desing", 2, "invalid choice"),
        ("models --delete", 2, "--delete needs an id"),
        ("models absorber --url ftp://localhost", 1, "URL cannot be read"),
    ],
)
def test_a_mistake_is_named_with_its_status(lightloom, line, status, message):
    outcome = lightloom(line)
    assert (outcome.status, outcome.out) == (status, "")
    assert message in outcome.err
    assert outcome.err.count("\n") == 1


def test_ctrl_c_says_how_to_find_the_job_again(lightloom, monkeypatch):
    monkeypatch.setattr(JobHandle, "wait", Mock(side_effect=KeyboardInterrupt))
    status, _, err = lightloom("generate absorber 1")
    assert status == 130
    assert re.search(r"Interrupted. The job goes on. Use `lightloom jobs job-\w+`", err)


def test_with_no_service_it_says_how_to_start_one(lightloom):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        status, _, err = lightloom(f"models --url user:secret@127.0.0.1:{deaf.getsockname()[1]}")
    assert (status, "secret" in err) == (3, False)
    assert re.search("No service answers .* `lightloom serve`", err)


def test_serve_says_that_its_port_is_taken(lightloom, gate):
    status, _, err = lightloom(f"serve --port {gate.port}")
    assert (status, err.count("\n")) == (1, 1)
    assert f"{gate.port}: Address already in use" in err


def test_a_comparison_falls_back_on_the_solver(lightloom):
    np.savetxt("long.csv", np.full((2, 120), 0.8))  # Its beams are narrower than 1°.
    ran = lightloom("far-field long.csv --compare")
    assert ran.out == lightloom("far-field long.csv --engine solver").out != ""
    assert re.fullmatch("warning: There is nothing to compare with.* not 2 × 120.*\n", ran.err)


def test_a_problem_in_a_file_is_designed_judged_and_stored(lightloom):
    coating = EXAMPLES / "coating.yaml"
    line = "design --max 450:650=0.005 --top-k 1 --start top=98,middle=134,bottom=104 --csv a.csv"
    status, out, err = lightloom(f"{line} --problem", coating)
    assert (status, row(out, "target met")) == (0, ["yes"]), err
    design = " ".join(f"{x}={row(out, f'{x} (nm)')[0]}" for x in ("top", "middle", "bottom"))
    assert "top (nm)" in Path("a.csv").read_text("utf-8")

    Path("again.json").write_text(lightloom("problems --json", coating).out)
    line = f"{design} --problem again.json --max 450:650=0.005 --plot a.svg"
    out = lightloom(f"spectrum {line} --axis 450:650:5 --fields 500 --plot-fields b.svg").out
    assert (row(out, "≤ 0.005 at 450–650 nm")[0], len(row(out, "600 "))) == ("pass", 1)
    assert "z (nm)" in Path("b.svg").read_text("utf-8")
    out = lightloom(f"yield {line} --error top=0.01 --draws 100").out
    assert row(out, "yield, with its 95 % interval")[0] == "100%"


@pytest.mark.parametrize(
    ("content", "status", "message"),
    [
        ("axis: [5e2]\nquantity: reflectance\nsimulator: {substrate: {n: 3}}", 0, "0.25"),
        ("axis: [500]\nsimulator: {substrat: {n: 3}}", 1, "problem.simulator.substrate: "),
        ("axis: [500", 2, "a.yaml cannot be read"),
        ("a: &a [*a]", 2, "a.yaml cannot be read"),
        ("- 1", 2, "holds no problem"),
    ],
)
def test_yaml_is_read_as_an_engineer_writes_it(lightloom, content, status, message):
    Path("a.yaml").write_text(content)
    outcome = lightloom("spectrum --problem a.yaml")
    assert (outcome.status, message in outcome.out + outcome.err) == (status, True), outcome
