"""The Celery worker, and the supervisor that `lightloom serve` runs it under."""
