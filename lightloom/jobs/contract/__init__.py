"""Requests and answers. The client imports them, so they use no torch."""
