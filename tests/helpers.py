import json
from pathlib import Path

import numpy as np


def reference_cases(name):
    return json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_bytes())["cases"]


def mare(predicted, true):
    return np.abs(np.asarray(predicted) / np.asarray(true) - 1).mean()


def answer(client, path, **body):
    response = client.post(path, json=body)
    assert response.is_success, response.text
    return response.json()


def refusal(client, path, status=422, **body):
    # Python's encoder writes NaN, as users' programs do.
    headers = {"content-type": "application/json"}
    response = client.post(path, content=json.dumps(body), headers=headers)
    assert response.status_code == status, response.text
    return response.json()["detail"]
