"""The public pages: the list of boards, and each season's board. Start at `views.py`."""
