"""What the lists of stored things answer."""
