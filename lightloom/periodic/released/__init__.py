"""The solver of one symmetric ridge, until its callers have moved."""
