"""Stage 1: open a file, as text, as named arrays or as a network."""
