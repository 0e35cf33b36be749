"""The ledger of results, and the standings that follow from it. Start at `ledger/submission.py`."""

import config.compat  # noqa: F401
