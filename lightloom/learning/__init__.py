"""Data generation, training and fine-tuning, and models as evaluators."""
