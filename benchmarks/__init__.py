"""Measurements of speed and accuracy, beside the peers. See docs/benchmarks.md."""
