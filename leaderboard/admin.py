from django.contrib import admin

from leaderboard.models import Delivery, Webhook
from leaderboard.webhooks.admin_deliveries import DeliveryAdmin
from leaderboard.webhooks.admin_webhooks import WebhookAdmin

admin.site.register(Webhook, WebhookAdmin)
admin.site.register(Delivery, DeliveryAdmin)
