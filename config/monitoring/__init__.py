"""Health checks, logs and Prometheus metrics. Start at `metrics.py`."""
