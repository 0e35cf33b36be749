"""`rankbook demo`: sample seasons and simulated matches. Start at `launch.py`."""
