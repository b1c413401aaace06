"""Networks, their training loop and the shipped weights."""
