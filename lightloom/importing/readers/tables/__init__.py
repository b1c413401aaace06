"""Stage 2: find the tables of numbers in a text, with their headings."""
