"""Revoked results, set scores and bans, with their disputes and approvals. Start at `batches.py`."""
