"""Gratings and cells: their meshes, batches of solves, and refinement."""
