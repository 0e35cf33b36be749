"""How a final's revisions are stored, hashed and read. Start at `storing.py`; `digest.py` hashes."""
