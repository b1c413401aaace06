"""No request gets a 500 or an answer outside the schema. `--hypothesis-profile long` tries more."""

import copy
import json
from functools import reduce
from operator import getitem

import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import CHECKS, load_all_checks

from lightloom.settings import Settings
from tests.helpers import answer, new_dataset, open_service

AWKWARD = [
    0,
    -1,
    1,
    2,
    0.5,
    1e-9,
    1e-300,
    1e9,
    1e300,
    2**63,
    None,
    True,
    "",
    "\0",
    "w",
    [],
    [[]],
    {},
]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    return open_service(Settings(data_dir=tmp_path_factory.mktemp("openapi")))


@pytest.fixture(scope="module")
def operations(service):
    def without_tuples(schema):
        """Schemathesis cannot read `prefixItems` in an answer. Each of our tuples has one type."""
        if "prefixItems" in schema:
            schema["items"] = schema.pop("prefixItems")[0]
        return schema

    document = json.loads(service.get("/openapi.json").text, object_hook=without_tuples)
    return [each.ok() for each in schemathesis.openapi.from_dict(document).get_all_operations()]


@pytest.fixture(scope="module")
def known_ids(service):
    job = answer(service, "/v1/jobs", kind="generate", problem="absorber", samples=1)["id"]
    dataset = new_dataset(service, samples=2)
    return {
        "job_id": job,
        "dataset_id": dataset,
        "model_id": "absorber",
        "problem_id": "crosses-al",
    }


def send(service, case):
    load_all_checks()
    request = requests.Request(**case.as_transport_kwargs(base_url="http://localhost")).prepare()
    headers = {name: value.encode("latin-1") for name, value in request.headers.items()}
    response = service.request(request.method, request.url, content=request.body, headers=headers)
    names = ["status_code_conformance", "content_type_conformance", "response_schema_conformance"]
    case.validate_response(response, checks=CHECKS.get_by_names(["not_a_server_error", *names]))


@settings(max_examples=3 * settings().max_examples, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_requests_drawn_from_the_schema(service, operations, known_ids, data):
    operation = data.draw(st.sampled_from(operations))
    modes = list(GenerationMode) if operation.body else [GenerationMode.POSITIVE]
    try:
        case = data.draw(operation.as_strategy(generation_mode=data.draw(st.sampled_from(modes))))
    except ValueError as error:  # Schemathesis cannot validate its own list of files.
        assume("Unsupported type: 'Binary'" not in str(error))
        raise
    if data.draw(st.booleans()):
        case.path_parameters = {k: known_ids.get(k, v) for k, v in case.path_parameters.items()}
    send(service, case)


def places(value, path=()):
    if path:
        yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value[:2])):
            yield from places(value[key], (*path, key))


@settings(max_examples=2 * settings().max_examples, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_examples_with_an_awkward_value(service, operations, data):
    """Drawn requests are mostly refused at once. These get as far as the solvers."""
    examples = [
        (operation, example["value"])
        for operation in operations
        for body in operation.body
        for example in body.definition.get("examples", {}).values()
    ]
    operation, body = data.draw(st.sampled_from(examples))
    body = copy.deepcopy(body)
    *parents, last = data.draw(st.sampled_from(list(places(body))))
    reduce(getitem, parents, body)[last] = data.draw(st.sampled_from(AWKWARD))
    send(service, operation.Case(body=body, media_type="application/json"))
