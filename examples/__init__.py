"""Scripts to copy from. Each needs a running service: `lightloom serve`."""
