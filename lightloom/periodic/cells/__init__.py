"""The basis of a two-dimensional cell: its mesh, its edge elements and its film waves.

A point of the plane is the complex number x + iy, in units of the root of the cell's area.
"""
