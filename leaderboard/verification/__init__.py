"""Checks the standings, the index and the finals against the ledger, and rebuilds. Start at `reconciliation.py`."""
