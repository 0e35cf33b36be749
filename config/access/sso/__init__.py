"""Single sign-on. `provider.py` asks the provider who somebody is, and `accounts.py` gives them a login."""
