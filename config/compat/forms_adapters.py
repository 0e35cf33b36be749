"""Stand-ins for the first release's forms whose constructors have changed."""

from config.admin.forms.base import Form
from config.admin.views import finals
from config.compat import admin_adapters  # noqa: F401  It gives `Form` its old method names.


class PayoutForm(Form):
    reference = finals.PayoutForm.base_fields["reference"]
