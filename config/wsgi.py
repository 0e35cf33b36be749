import gc
from importlib import import_module

import django

from config.http import connections

django.setup(set_prefix=False)
connections.take_over()

# Imported by name because it needs the models, and so the set-up above.
application = import_module("config.http.application").build()
import_module("config.urls")  # Now, rather than in the first request.
gc.set_threshold(700)  # Python's default, so that a request's garbage goes soon. config/celery.py raised it for jobs.
gc.freeze()  # Or a full collection would walk all that is loaded, and hold requests up for a tenth of a second.
