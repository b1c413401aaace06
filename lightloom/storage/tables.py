"""The schema. A change here needs a migration. Times are the database's own Unix seconds."""

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
)

metadata = MetaData()

jobs = Table(
    "jobs",
    metadata,
    Column("id", String, primary_key=True),
    Column("kind", String, nullable=False),
    Column("state", String, nullable=False, index=True),
    Column("idempotency_key", String, unique=True),
    Column("created_at", Double, nullable=False, index=True),
    Column("published_at", Double, nullable=False),
    Column("started_at", Double),
    Column("finished_at", Double),
    Column("error", String),
    Column("shown_request", JSON, nullable=False),  # Without a `body`, which can be large.
    Column("request", JSON, nullable=False),
    Column("name", String, nullable=False, server_default=""),
    Column("inputs", JSON, nullable=False, server_default="{}"),
    Column("retry_at", Double, nullable=False, server_default="0"),  # No task starts before it.
    Column("partial_result", JSON),
)

# A job's result as JSON text, in pieces that can be sent on without holding or parsing the whole.
results = Table(
    "results",
    metadata,
    Column("job_id", ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

# What a worker leases. The parts in a wave run side by side, and one last task follows all waves.
tasks = Table(
    "tasks",
    metadata,
    Column("job_id", ForeignKey(jobs.c.id, ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("wave", Integer, nullable=False),
    Column("part", JSON(none_as_null=True)),  # Null for the last task.
    Column("state", String, nullable=False),  # blocked, ready, leased or done
    Column("attempt", Integer, nullable=False, default=0),
    Column("crashes", Integer, nullable=False, default=0),
    Column("worker", String),
    Column("lease_until", Double),
    Column("progress", Double, nullable=False, default=0.0),
    Column("seconds", Double, nullable=False, default=0.0),  # Spent on that progress.
    Column("losses", JSON, nullable=False, default={}),
    Column("checkpoints", JSON, nullable=False, default={}),
    Column("result", JSON),
    Index("ix_tasks_state_job_id", "state", "job_id"),
)

# Problems, datasets and models.
artifacts = Table(
    "artifacts",
    metadata,
    Column("id", String, primary_key=True),
    Column("kind", String, nullable=False),
    Column("created_at", Double, nullable=False, index=True),
    Column("folder", String, nullable=False, index=True),
    Column("files", JSON, nullable=False),
    Column("card", JSON, nullable=False),
    Column("name", String, nullable=False, server_default=""),
)

# The idempotency keys of uploads, and the id under which each is stored.
uploads = Table(
    "uploads",
    metadata,
    Column("key", String, primary_key=True),
    Column("digest", String, nullable=False),
    Column("artifact_id", String, nullable=False),
    Column("created_at", Double, nullable=False),
)

# What each live job, dataset and model needs.
needs = Table(
    "needs",
    metadata,
    Column("user_id", String, primary_key=True),
    Column("artifact_id", ForeignKey(artifacts.c.id), primary_key=True, index=True),
)

# Folders of the file store that may hold files which nothing refers to.
sweeps = Table(
    "sweeps",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("folder", String, nullable=False),
    Column("due_at", Double, nullable=False),
)

workers = Table(
    "workers",
    metadata,
    Column("id", String, primary_key=True),
    Column("alive_until", Double, nullable=False),
    Column("memory_bytes", BigInteger),
    Column("is_ready", Boolean, nullable=False, server_default="0"),
)
