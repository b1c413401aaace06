"""What errors of fabrication do to a design."""
