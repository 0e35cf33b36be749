"""How the ledger is stored, and what it keeps."""

from django.core.exceptions import ImproperlyConfigured

from config.settings.base import env

# 0 gives a new season one lane, or on Citus one for each shard.
RANKBOOK_LANES = env.int("RANKBOOK_LANES", 0)
if RANKBOOK_LANES not in (0, 1, 2, 4, 8, 16, 32, 64):
    raise ImproperlyConfigured("RANKBOOK_LANES: give 1, 2, 4, 8, 16, 32 or 64, or 0 to let Rankbook choose.")

# 0 keeps refusals for good.
RANKBOOK_REFUSAL_RETENTION_DAYS = env.int("RANKBOOK_REFUSAL_RETENTION_DAYS", 0)
if not 0 <= RANKBOOK_REFUSAL_RETENTION_DAYS <= 36_500:
    raise ImproperlyConfigured("RANKBOOK_REFUSAL_RETENTION_DAYS: give 1 to 36500 days, or 0 to keep refusals for good.")
