"""The solvers. Fields vary as exp(-i omega t), so loss means Im(eps) > 0."""
