from importlib import import_module

import django
from django.core.cache import close_caches
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, reset_queries

django.setup(set_prefix=False)

# Of Django's housekeeping round each request only the check of connections before it does anything here: no query is
# logged, and no connection closes with age. The rest costs a tenth of a rank.
request_started.disconnect(reset_queries)
request_finished.disconnect(close_old_connections)
request_finished.disconnect(close_caches)

# Imported by name because it needs the models, and so the line above.
application = import_module("config.http.application").build()
import_module("config.urls")  # Now, rather than in the first request.
