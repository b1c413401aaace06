"""This has moved to tests/harness."""

from tests.harness.servers import *  # noqa: F403
