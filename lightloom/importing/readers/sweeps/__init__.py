"""Stage 4: decide what the curves mean, and make one sweep of them."""
