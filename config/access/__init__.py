"""API keys, logins and roles. `authentication.py` checks a request's key."""
