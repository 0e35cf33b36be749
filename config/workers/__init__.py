"""How Celery queues and runs every task. Start at `task.py`."""
