"""What users ask for. No HTTP and no Celery."""
