"""CSV, NPZ, GDS and every matplotlib figure."""
