"""Rankbook on one machine, with its own PostgreSQL and Redis. Start at `up.py`."""
