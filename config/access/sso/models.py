from django.conf import settings
from django.db import models


class ProviderAccount(models.Model):
    """Ties a login to one person at a provider. Names and addresses change hands, but a subject never does."""

    user = models.OneToOneField(settings.AUTH_USER_MODEL, models.PROTECT, related_name="provider_account")
    issuer = models.TextField()
    subject = models.TextField()  # Empty once an administrator has released the login.

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["issuer", "subject"], condition=~models.Q(subject=""), name="one_login_for_each_subject"
            )
        ]
