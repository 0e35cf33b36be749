from collections.abc import Callable

from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponseBase

from config.http.limits import MAX_ANONYMOUS_FORM_BYTES

Handler = Callable[[HttpRequest], HttpResponseBase]


def large_forms_need_a_login(get_response: Handler) -> Handler:
    """The CSRF check reads a whole form, and stores its files, before any view has asked who sent it."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        large = int(request.META.get("CONTENT_LENGTH") or 0) > MAX_ANONYMOUS_FORM_BYTES
        if large and not request.user.is_authenticated:
            return redirect_to_login(request.get_full_path())
        return get_response(request)

    return middleware
