"""What a refusal holds, and that it is in the user's words."""

import re
import tracemalloc

import pytest

from lightloom.arrays.contract.far_fields import FarFieldRequest
from lightloom.design.contract.designs import DesignRequest
from lightloom.problems.definitions import Definition
from lightloom.problems.errors import InvalidInputError
from lightloom.problems.json_input import read_json
from lightloom.problems.requests import Batch

BAND = {"start": 530, "end": 550, "min": 0.7}
VALIDATOR_WORDS = re.compile(r"(Input|Tuple|List|String|Dictionary|Value) (should|error|tag)")


@pytest.mark.parametrize(
    ("path", "body", "field", "code"),
    [
        ("designs", {"bands": [BAND | {"min": "a"}]}, "bands[0].min", "invalid"),
        ("designs", {"bands": [{"start": 1}]}, "bands[0].end", "missing"),
        ("designs", {"bands": [BAND], "topk": 1}, "topk", "unknown_field"),
        ("designs", {"bands": [BAND] * 51}, "bands", "invalid"),
        ("designs", {"bands": [BAND], "bounds": {"p": [1, 2, 3]}}, "bounds.p", "invalid"),
        ("designs", {"bands": [BAND], "refine": "all"}, "refine", "invalid"),
        ("designs", {"bands": [BAND], "top_k": 0}, "top_k", "invalid"),
        ("designs", {"bands": [7]}, "bands[0]", "invalid"),
        ("designs", {"bands": [BAND], "model": 7}, "model", "invalid"),
        ("far-fields/batch", {"requests": [{"geometry": []}]}, "requests[0].geometry", "invalid"),
        ("far-fields", {"geometry": [[0.8]], "pattern": "x"}, "pattern", "invalid"),
        ("far-fields", {"geometry": [[0.8]], "block": 300}, "geometry", "needs_job"),
        ("far-fields", {"geometry": [[0.8]], "pattern_step_deg": 0.3}, "pattern", "needs_job"),
        ("far-fields", {"geometry": [[0.8]], "pattern_step_deg": 0.1}, "pattern", "invalid"),
        ("nowhere", {}, None, "not_found"),
    ],
)
def test_a_refusal_has_its_field_and_a_code(client, path, body, field, code):
    refusal = client.post(f"/v1/{path}", json=body).json()
    assert (refusal["field"], refusal["code"]) == (field, code)
    assert refusal["detail"].startswith(f"{field}: {refusal['message']}" if field else "")
    assert not VALIDATOR_WORDS.search(refusal["detail"])


def test_text_in_place_of_a_file_is_named_as_such(client):
    refusal = client.post("/v1/files/preview", files={"file": (None, "sweep.csv")}).json()
    assert (refusal["field"], refusal["message"][:25]) == ("file", "This is text, not a file.")


TABLE = {"wavelength_nm": [1, 2], "n": [-1] * 10**6, "k": [0, 0]}


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        (FarFieldRequest, {"geometry": [[-1] * 1000] * 1000}),
        (Batch[DesignRequest], {"requests": [{"spectrum": ["a"] * 400}] * 1000}),
        (DesignRequest, {"spectrum": {str(name): ["a"] * 10_000 for name in range(100)}}),
        (DesignRequest, {"bounds": dict.fromkeys(map(str, range(10**5)))}),
        (Definition, {"axis": [500], "simulator": {"substrate": TABLE}}),
    ],
)
def test_a_million_bad_items_are_refused_without_describing_each(kind, body):
    tracemalloc.start()
    try:
        with pytest.raises(InvalidInputError):
            read_json(kind, body)
        assert tracemalloc.get_traced_memory()[1] < 10 * 2**20
    finally:
        tracemalloc.stop()
