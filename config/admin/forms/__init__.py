"""The admin's forms. Start at `base.py`."""
