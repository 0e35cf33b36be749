"""The pages for operators and support staff. `urls.py` lists them, and `pages.py` is what they all share."""

from django.contrib import admin
from django.contrib.auth.models import Group, User

# Django's own pages would change logins without an audit record, and offer permissions that the roles do not use.
admin.site.unregister([Group, User])
