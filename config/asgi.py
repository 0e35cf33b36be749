"""The application that `rankbook up` and `rankbook run web` serve. It batches single requests."""

from importlib import import_module

from config import wsgi
from config.front import process

process.raise_limits()

# Imported by name because it needs the models, and so the set-up in `wsgi`.
application = import_module("config.front.application").Front(wsgi.application)
