"""Jobs, their tasks, datasets and models."""

from alembic import op
from sqlalchemy import JSON, Column, Double, ForeignKey, Integer, String

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "jobs",
        Column("id", String, primary_key=True),
        Column("kind", String, nullable=False),
        Column("state", String, nullable=False, index=True),
        Column("idempotency_key", String, unique=True),
        Column("created_at", Double, nullable=False, index=True),
        Column("published_at", Double, nullable=False),
        Column("started_at", Double),
        Column("finished_at", Double),
        Column("error", String),
        Column("shown_request", JSON, nullable=False),
        Column("result", JSON),
        Column("request", JSON, nullable=False),
    )
    op.create_table(
        "tasks",
        Column("job_id", String, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        Column("position", Integer, primary_key=True),
        Column("wave", Integer, nullable=False),
        Column("part", JSON),
        Column("state", String, nullable=False, index=True),
        Column("attempt", Integer, nullable=False),
        Column("crashes", Integer, nullable=False),
        Column("worker", String),
        Column("lease_until", Double),
        Column("progress", Double, nullable=False),
        Column("seconds", Double, nullable=False),
        Column("losses", JSON, nullable=False),
        Column("checkpoints", JSON, nullable=False),
        Column("result", JSON),
    )
    op.create_table(
        "artifacts",
        Column("id", String, primary_key=True),
        Column("kind", String, nullable=False),
        Column("created_at", Double, nullable=False, index=True),
        Column("folder", String, nullable=False, index=True),
        Column("files", JSON, nullable=False),
        Column("card", JSON, nullable=False),
    )
    op.create_table(
        "needs",
        Column("user_id", String, primary_key=True),
        Column("artifact_id", String, ForeignKey("artifacts.id"), primary_key=True, index=True),
    )
    op.create_table(
        "sweeps",
        Column("id", Integer, primary_key=True),
        Column("folder", String, nullable=False),
        Column("due_at", Double, nullable=False),
    )
    op.create_table(
        "workers",
        Column("id", String, primary_key=True),
        Column("alive_until", Double, nullable=False),
    )
