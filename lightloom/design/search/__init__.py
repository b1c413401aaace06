"""From starts to the best distinct designs, on a model or on the solver alone."""
