from importlib import import_module

import django

django.setup(set_prefix=False)

# Imported by name because it needs the models, and so the line above.
application = import_module("config.http.application").build()
import_module("config.urls")  # Now, rather than in the first request.
