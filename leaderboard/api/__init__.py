"""The routes that read boards and finals, and those that take corrections. Start at `boards.py`."""
