"""Moves a final season's ledger to files and back. Start at `archiving.py`."""
