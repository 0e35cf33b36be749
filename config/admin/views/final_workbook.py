"""A final's standings as a workbook."""

from django.http import FileResponse, HttpRequest

from config.admin.pages import page
from leaderboard.finals import revisions, workbook
from seasons.models import Season

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


@page()
def download(request: HttpRequest, season: Season, revision: int) -> FileResponse:
    made = workbook.file(revisions.get(season, revision))
    return FileResponse(made, as_attachment=True, filename=f"{season.slug}-r{revision}.xlsx", content_type=XLSX)
