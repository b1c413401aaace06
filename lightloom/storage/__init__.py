"""The database, which is the truth, and the file store."""
