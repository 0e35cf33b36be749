"""The operators' pages. They sit above every layer, as one page shows a season's ledger, index and finals."""

from django.contrib import admin
from django.contrib.auth.models import Group, User

# Django's own pages would change logins unaudited, and offer permissions that the roles do not use.
admin.site.unregister([Group, User])
