"""The solver of films, gratings and cells."""
