"""Ranks: the index in Redis, the reads that it serves, and the finals that outlast it.

Start at `reads/snapshots.py` for a rank, `publishing/scheduler.py` for a version, or `closing.py` for a final.
"""

import config.compat  # noqa: F401
