"""What varies and what is observed: plain values and errors, with no torch."""
