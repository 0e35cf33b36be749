"""Writes and reads the ledger. A result passes through `submission.py`, `decisions.py` and `writer.py`.

`duplicates.py` recognises a result that was sent before.
"""
