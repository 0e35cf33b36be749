"""Keeps the first release's module paths and names working. Nothing in Rankbook uses them.

`table.py` says what moved or was renamed. Each top package imports this one, which installs the import hook.
"""

import sys

from config.compat.finder import OldNameFinder

sys.meta_path.insert(0, OldNameFinder())
