"""Networks joined to their problem, so that they take and give physical values."""
