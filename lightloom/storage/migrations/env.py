"""Alembic runs this inside the transaction of `Database.migrate`."""

from alembic import context

context.configure(**context.config.attributes)
context.run_migrations()
