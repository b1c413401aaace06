"""Accept jobs, and do the work of each kind."""
