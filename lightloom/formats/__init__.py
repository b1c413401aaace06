"""Readers and writers of files, one layout to a module."""
