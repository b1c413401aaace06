"""Sampling, optimisation and statistics over a forward function that is passed in."""
