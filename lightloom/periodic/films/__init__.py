"""Stacks of uniform films, which are solved exactly and with no mesh."""
