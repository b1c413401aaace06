"""The `metalens` job and its result. Nothing here needs torch."""
