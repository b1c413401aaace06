"""The requests of the jobs that generate data and train on it."""
