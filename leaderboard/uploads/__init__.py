"""Imports by upload in the admin. A file waits in PostgreSQL until `jobs.py` runs it."""
