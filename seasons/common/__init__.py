"""Errors, values, raw SQL, caches, paging and retries. Nothing here knows about seasons."""
