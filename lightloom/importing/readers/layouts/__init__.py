"""Stage 3: read tables, arrays and folders as curves, just as the file wrote them."""
