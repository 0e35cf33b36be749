"""The routes that take results and profiles, and read the ledger. Start at `results.py`."""
