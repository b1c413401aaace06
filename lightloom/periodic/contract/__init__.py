"""Requests and answers of the periodic solver, as plain values."""
