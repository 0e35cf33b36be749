"""Reads a season at one version, from its index or its final. Start at `snapshots.py`."""
