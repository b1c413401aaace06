"""Measurements of speed and accuracy, beside the peers. See docs/benchmarks.md."""

from lightloom.cli.local import limit_threads

limit_threads()  # As the service does, before NumPy is imported.
