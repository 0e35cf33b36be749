"""Importing a file of results by upload: its columns, its dry run, the import, and the report of each."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils import timezone

from config.access.roles import OPERATE
from config.admin.forms import import_wording
from config.admin.forms.upload_columns import ColumnsForm
from config.admin.forms.uploads import UploadForm
from config.admin.pages import actor, newest_first, page, render_page
from leaderboard.uploads import steps, storage
from leaderboard.uploads.models import Upload
from scores.imports.options import Options
from seasons.common.errors import Problem

CHECKED_AGAIN = "These are not the choices that were checked, so nothing was imported. Look at the new report first."


@page()
def listing(request: HttpRequest) -> HttpResponse:
    listed = newest_first(request, Upload.objects.defer("sample"))
    summaries = {upload.pk: import_wording.for_form(upload.summary) for upload in listed.rows}
    return render_page(request, "uploads", "Imports", page=listed, summaries=summaries)


@page(OPERATE)
def new(request: HttpRequest) -> HttpResponse:
    form = UploadForm.from_request(request, files=request.FILES or None, initial=request.GET.dict())
    if form.is_valid():
        with form.showing_errors():
            given = form.cleaned_data
            step = Upload.Step.PREVIEW if given["preview"] else Upload.Step.IMPORT
            upload = storage.accept(given["target"], given["file"], form.options, actor=actor(request), step=step)
            return redirect("rankbook:upload", upload.pk)
    return render_page(request, "upload_form", "Import results", form=form)


def _act(request: HttpRequest, upload: Upload, form: ColumnsForm | None) -> bool:
    """False if the form has errors to show."""
    action = request.POST.get("action")
    if action == "cancel":
        steps.cancel(upload.pk, actor=actor(request), now=timezone.now())
    elif not form:
        raise steps.not_waiting()
    elif not form.is_valid():
        return False
    else:
        wanted = Upload.Step.IMPORT if action == "import" else Upload.Step.CHECK
        if steps.start(upload.pk, wanted, form.options, actor=actor(request)) != wanted == Upload.Step.IMPORT:
            messages.warning(request, CHECKED_AGAIN)
    return True


@page()
def report(request: HttpRequest, number: int) -> HttpResponse:
    upload = get_object_or_404(Upload, pk=number)
    form = ColumnsForm.from_request(request, upload=upload) if upload.expires_at else None
    try:
        if request.method == "POST" and _act(request, upload, form):
            return redirect("rankbook:upload", number)
    except Problem as problem:
        messages.warning(request, problem.detail)
        return redirect("rankbook:upload", number)
    return render_page(
        request,
        "upload",
        str(upload),
        upload=upload,
        form=form,
        summary=import_wording.for_form(upload.summary),
        notes=list(map(import_wording.for_form, upload.notes)),
        faults=list(map(import_wording.for_form, upload.faults)),
        choices=import_wording.choices(Options(**upload.options)),
    )
