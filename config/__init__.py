"""Puts the apps together: settings, HTTP, access, the admin, monitoring and the commands that run Rankbook."""

from config import compat  # noqa: F401
from config.celery import app as celery_app

__all__ = ["celery_app"]
