"""Rational fits, which give a spectrum and its poles from a few solves."""
