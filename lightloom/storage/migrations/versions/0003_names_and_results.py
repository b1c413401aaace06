"""Names, results in pieces, partial results, retries that wait, and the keys of uploads."""

import json

from alembic import op
from pydantic_core import to_json
from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Integer,
    LargeBinary,
    String,
    cast,
    column,
    select,
    table,
)

revision = "0003"
down_revision = "0002"

PIECE_BYTES = 2**20


def upgrade() -> None:
    op.add_column("jobs", Column("name", String, nullable=False, server_default=""))
    op.add_column("jobs", Column("inputs", JSON, nullable=False, server_default="{}"))
    op.add_column("jobs", Column("retry_at", Double, nullable=False, server_default="0"))
    op.add_column("jobs", Column("partial_result", JSON))
    op.add_column("artifacts", Column("name", String, nullable=False, server_default=""))
    op.execute("DELETE FROM workers")
    op.add_column("workers", Column("is_ready", Boolean, nullable=False, server_default="0"))
    op.create_table(
        "uploads",
        Column("key", String, primary_key=True),
        Column("digest", String, nullable=False),
        Column("artifact_id", String, nullable=False),
        Column("created_at", Double, nullable=False),
    )
    _copy_names()
    _copy_inputs()
    _move_results()


def _copy_names() -> None:
    artifacts = table("artifacts", column("id"), column("name"), column("card", JSON))
    for artifact_id, card in op.get_bind().execute(select(artifacts.c.id, artifacts.c.card)).all():
        if name := card.get("name", "").replace("\0", ""):
            op.execute(artifacts.update().filter_by(id=artifact_id).values(name=name))


def _copy_inputs() -> None:
    jobs = table("jobs", column("id"), column("shown_request", JSON), column("inputs", JSON))
    for job_id, request in op.get_bind().execute(select(jobs.c.id, jobs.c.shown_request)).all():
        inputs = {
            kind: request[kind] for kind in ("problem", "model", "dataset") if request.get(kind)
        }
        op.execute(jobs.update().filter_by(id=job_id).values(inputs=inputs))


def _move_results() -> None:
    results = op.create_table(
        "results",
        Column("job_id", String, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        Column("position", Integer, primary_key=True),
        Column("content", LargeBinary, nullable=False),
    )
    jobs, connection = table("jobs", column("id"), column("state"), column("result")), op.get_bind()
    for job_id in connection.scalars(select(jobs.c.id).where(jobs.c.state == "succeeded")).all():
        query = select(cast(jobs.c.result, String)).where(jobs.c.id == job_id)
        text = to_json(json.loads(connection.execute(query).scalar_one()), inf_nan_mode="null")
        for position, start in enumerate(range(0, len(text), PIECE_BYTES)):
            content = text[start : start + PIECE_BYTES]
            op.execute(results.insert().values(job_id=job_id, position=position, content=content))
    op.drop_column("jobs", "result")
