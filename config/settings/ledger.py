"""What the ledger keeps."""

from django.core.exceptions import ImproperlyConfigured

from config.settings.base import env

# 0 keeps refusals for good.
RANKBOOK_REFUSAL_RETENTION_DAYS = env.int("RANKBOOK_REFUSAL_RETENTION_DAYS", 0)
if not 0 <= RANKBOOK_REFUSAL_RETENTION_DAYS <= 36_500:
    raise ImproperlyConfigured("RANKBOOK_REFUSAL_RETENTION_DAYS: give 1 to 36500 days, or 0 to keep refusals for good.")
