"""The Celery application. Queue `publish` takes only short work, so that nothing slow delays a version."""

import gc
import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
# Jobs hold pages of many thousand rows. At Python's default, the collector would walk each page many times over.
gc.set_threshold(100_000)

app = Celery("rankbook", task_cls="config.workers.task:Task")
app.config_from_object("django.conf:settings", namespace="CELERY")
app.autodiscover_tasks()
