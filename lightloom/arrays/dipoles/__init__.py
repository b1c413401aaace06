"""Finite planar arrays, by the discrete dipole approximation."""
