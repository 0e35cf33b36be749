"""The Celery application. Queue `publish` takes only short work, so that nothing slow delays a version."""

import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")

app = Celery("rankbook", task_cls="config.workers.task:Task")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
