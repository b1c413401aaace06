"""Fields and outlines on a plane through a structure."""
