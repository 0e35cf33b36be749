"""Seasons and series: their rules, their state machine, their epochs and the audit trail.

Start at `lifecycle.py`. This is the lowest layer, and `common/` holds what all layers share.
"""

import config.compat  # noqa: F401
