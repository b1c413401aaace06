"""The problems, datasets and models that requests name, shipped or stored."""
