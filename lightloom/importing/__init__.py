"""Users' files to datasets, targets, materials and elements."""
