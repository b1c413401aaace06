"""The bases of gratings: structures that vary along x alone."""
