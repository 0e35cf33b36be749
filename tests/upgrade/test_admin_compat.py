"""The admin's adapters, used as a program written for the first release would use them."""

from django.contrib.admin import AdminSite

from config.compat import admin_adapters
from leaderboard.models import Delivery, Webhook
from leaderboard.uploads.models import Upload


def test_an_old_model_admin_can_be_registered_and_leads_to_the_current_pages(rf):
    site, request = AdminSite(name="old"), rf.get("/")
    site.register(Webhook, admin_adapters.WebhookAdmin)
    site.register(Delivery, admin_adapters.DeliveryAdmin)
    site.register(Upload, admin_adapters.UploadAdmin)
    assert site.check(None) == []
    assert site.get_model_admin(Webhook).change_view(request, "7").url == "/admin/leaderboard/webhook/7/change/"
    assert site.get_model_admin(Delivery).changelist_view(request).url == "/admin/leaderboard/delivery/"
    assert site.get_model_admin(Upload).add_view(request).url == "/admin/uploads/upload/add/"


def test_a_form_keeps_its_old_methods(rf):
    assert admin_adapters.base.ReasonForm.of(rf.post("/", {"reason": "A test."})).is_valid()
