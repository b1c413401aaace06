"""One-dimensional gratings at normal incidence, by polynomial modes."""
