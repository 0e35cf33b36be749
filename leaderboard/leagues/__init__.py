"""Seats a league's players in cohorts, and checks those seats. Start at `seating.py`."""
