"""Finite arrays: elements, the dipole solver, far fields and layout design."""
