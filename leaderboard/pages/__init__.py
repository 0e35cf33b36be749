"""The public page of a season. Start at `views.py`."""
