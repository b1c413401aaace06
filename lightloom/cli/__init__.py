"""The `lightloom` command."""
