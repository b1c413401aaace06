"""Targets, search, yield, fit and suggestions, on any evaluator."""
