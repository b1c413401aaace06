"""Frozen values and errors. No torch and no I/O."""
