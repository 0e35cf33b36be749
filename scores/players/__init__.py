"""A player's profile, region and history, and the search for players. Start at `profiles.py`."""
