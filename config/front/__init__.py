"""The asynchronous front: it holds connections, merges single requests into batches, and runs Django in threads.

Start at `application.py`. Every rule of keys, scopes, validation and errors is the WSGI application's own.
"""
