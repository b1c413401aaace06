"""Metalenses: a library of elements, a layout of them, its focus, and a check by the solver."""
