"""Training, fine-tuning, and what the studies measure."""
