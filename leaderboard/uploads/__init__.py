"""Imports by upload in the admin. Web and workers share no disk, so a file waits in PostgreSQL."""
