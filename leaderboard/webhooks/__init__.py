"""Signed calls that announce events. `deliveries.py` is the queue and `sending.py` works through it."""
