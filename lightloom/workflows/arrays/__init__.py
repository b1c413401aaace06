"""Far fields, and the design of layouts."""
