"""The pages for operators and support staff. `urls.py` lists them, and `pages.py` is what they all share."""

from django.contrib import admin
from django.contrib.auth.models import Group, User
from django_otp.plugins.otp_totp.models import TOTPDevice

from config.admin.forms.logins import LoginForm

# Django's own pages would change logins without an audit record, and offer permissions that the roles do not use.
# django-otp's page would show every second factor's key.
admin.site.unregister([Group, User, TOTPDevice])
admin.site.login_form = LoginForm
admin.site.login_template = "admin/rankbook/login.html"
