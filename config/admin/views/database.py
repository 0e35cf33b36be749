"""The servers that hold the ledger."""

from django.http import HttpRequest, HttpResponse

from config.admin.pages import page, render_page
from seasons.common import citus


@page()
def database(request: HttpRequest) -> HttpResponse:
    return render_page(request, "database", "Database", nodes=citus.nodes())
