from typing import Any
from urllib.parse import urlencode

from django.contrib import admin
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from unfold.admin import ModelAdmin
from unfold.decorators import display

from leaderboard.uploads import storage
from leaderboard.uploads.forms import UploadForm
from leaderboard.uploads.models import Upload
from scores.imports.options import Options

REFRESH_SECONDS = 2
COLOURS = {"Running": "info", "Checked": "success", "Imported": "success", "Failed": "danger"}


@admin.register(Upload)
class UploadAdmin(ModelAdmin):  # type: ignore[misc]
    icon = "upload_file"
    list_display = ["file_name", "target", "status", "summary", "uploaded_by", "uploaded_at"]

    @display(description="state", label=COLOURS)  # type: ignore[untyped-decorator]
    def status(self, upload: Upload) -> str:
        return upload.get_state_display()

    def has_change_permission(self, request: HttpRequest, obj: Upload | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Upload | None = None) -> bool:
        return False

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_add_permission(request):
            raise PermissionDenied
        form = UploadForm(request.POST or None, request.FILES or None, initial=request.GET.dict())
        if not form.is_valid():
            return self._page(request, "form", title="Import results", form=form)
        target, file = form.cleaned_data["target"], form.cleaned_data["file"]
        upload = storage.accept(target, file, form.options, actor=request.user.get_username())
        return redirect("admin:uploads_upload_change", upload.pk)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        if not self.has_view_permission(request):
            raise PermissionDenied
        if not (upload := self.get_object(request, object_id)):
            raise Http404
        given = {name: value for name, value in upload.options.items() if value != getattr(Options, name)}
        again = {"target": upload.target, **given}
        if upload.state == Upload.State.CHECKED:
            del again["dry_run"]
        elif upload.state == Upload.State.IMPORTED:
            # These were said of that file, and the next upload is another.
            again = {name: again[name] for name in again if name not in ("match_id", "same_results", "new_results")}
        response = self._page(
            request,
            "report",
            title=str(upload),
            original=upload,
            upload=upload,
            flags=[
                f"--{name.replace('_', '-')}{'' if value is True else f' {value}'}" for name, value in given.items()
            ],
            again=self.has_add_permission(request) and urlencode(again),
        )
        if not upload.ended_at:
            response["Refresh"] = REFRESH_SECONDS
        return response

    def _page(self, request: HttpRequest, name: str, **context: object) -> HttpResponse:
        context = {**self.admin_site.each_context(request), "opts": self.opts, **context}
        return TemplateResponse(request, f"admin/uploads/{name}.html", context)
