"""Turns sealed epochs into versions of the index. `scheduler.py` finds the work and `publisher.py` does it."""
