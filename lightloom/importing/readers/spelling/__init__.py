"""How files spell numbers, units, headings and quantities. Every stage uses it."""
