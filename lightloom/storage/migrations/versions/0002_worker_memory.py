"""Workers state their memory, and a job's ready tasks are found without reading any other's."""

from alembic import op
from sqlalchemy import BigInteger, Column

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("workers", Column("memory_bytes", BigInteger))
    op.drop_index("ix_tasks_state", "tasks")
    op.create_index("ix_tasks_state_job_id", "tasks", ["state", "job_id"])
