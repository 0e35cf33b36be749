"""Importing a file of results by upload, and the report of each import."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from config.access.roles import OPERATE
from config.admin.forms.uploads import UploadForm
from config.admin.pages import actor, newest_first, page, render_page
from leaderboard.uploads import storage
from leaderboard.uploads.models import Upload
from scores.imports.options import Options

# The next upload's form repeats this one's options, except those that held only for this run or this file.
NOT_REPEATED = {"checked": ("dry_run",), "imported": ("match_id", "same_results", "new_results")}


@page()
def listing(request: HttpRequest) -> HttpResponse:
    return render_page(request, "uploads", "Imports", page=newest_first(request, Upload.objects.all()))


@page(OPERATE)
def new(request: HttpRequest) -> HttpResponse:
    form = UploadForm.from_request(request, files=request.FILES or None, initial=request.GET.dict())
    if form.is_valid():
        with form.showing_errors():
            target, file = form.cleaned_data["target"], form.cleaned_data["file"]
            return redirect("rankbook:upload", storage.accept(target, file, form.options, actor=actor(request)).pk)
    return render_page(request, "upload_form", "Import results", form=form)


@page()
def report(request: HttpRequest, number: int) -> HttpResponse:
    upload = get_object_or_404(Upload, pk=number)
    given = {name: value for name, value in upload.options.items() if value != getattr(Options, name)}
    flags = [f"--{name.replace('_', '-')}{'' if value is True else f' {value}'}" for name, value in given.items()]
    repeated = {name: value for name, value in given.items() if name not in NOT_REPEATED.get(upload.state, ())}
    again = reverse("rankbook:new_upload", query={"target": upload.target, **repeated})
    return render_page(request, "upload", str(upload), upload=upload, flags=flags, again=again)
