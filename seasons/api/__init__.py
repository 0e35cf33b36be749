"""The routes for seasons and series, and the base classes of every viewset. Start at `base.py`."""
