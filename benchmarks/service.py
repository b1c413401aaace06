"""This has moved to tests/harness."""

from tests.harness.service import *  # noqa: F403
