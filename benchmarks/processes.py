"""This has moved to tests/harness."""

from tests.harness.processes import *  # noqa: F403
