"""Spectra, designs, measurements and yield."""
