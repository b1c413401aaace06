import io
import os
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest

from lightloom.importing.contract.files import Answers
from lightloom.importing.readers import Upload, survey_uploads
from lightloom.problems.errors import InvalidInputError


def as_file(content):
    return io.BytesIO(content.encode() if isinstance(content, str) else content)


def read(content, name="data.csv", **answers):
    (reading,) = survey(content, name, **answers)
    reading.check_settled()
    return reading.runs


def survey(content, name="data.csv", **answers):
    return survey_uploads([Upload(name, as_file(content))], Answers(**answers))


def asked(content, name="data.csv", **answers):
    return list(survey(content, name, **answers)[0].questions)


def refused(content, name="data.csv", **answers):
    with pytest.raises(InvalidInputError) as caught:
        read(content, name, **answers)
    return caught.value.describe()


def only(sweep):
    (values,) = sweep.responses.values()
    return values


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


def zipped(members, compression=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", compression) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def unzipped(content):
    with zipfile.ZipFile(as_file(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def xlsx(**sheets):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    workbook.save(buffer)
    return buffer.getvalue()


def real_file(path):
    """Other people's files are not in the project."""
    if not (folder := os.getenv("LIGHTLOOM_TEST_DATA")):
        pytest.skip("LIGHTLOOM_TEST_DATA is not set")
    return (Path(folder) / path).read_bytes()


def post(client, route, files, status=None, **form):
    """Send files by their names. Return the answer, or the refusal that `status` expects."""
    sent = [("file", item) for item in files.items()]
    response = client.post(f"/v1/{route}", files=sent, data=form)
    assert response.status_code == status or (response.is_success and not status), response.text
    return response.json()["detail"] if status else response.json()
