"""Recordings, speakers and roles are in `curation.admin`, beside the rules for editing them."""

from typing import Any

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from speechlab.common.administration import Deletable, Guarded
from speechlab.corpus import erasure
from speechlab.corpus.models import (
    Decision,
    Import,
    Mark,
    Noise,
    Release,
    ReleaseItem,
    Sitting,
    Study,
    Wording,
    WordRequest,
)

admin.site.register([Decision, Import, Mark, Noise, Release, ReleaseItem, Wording], Guarded)
admin.site.register(WordRequest, Deletable)


@admin.register(Study)
class StudyAdmin(Deletable):
    """Words and terms affect recordings and consent, so they change only on the study's settings page."""

    editable = ("title", "instructions", "credit", "feedback", "synthetic")
    list_display = ["title", "slug", "language", "created"]
    search_fields = ["title", "slug"]
    consequence = ", with all its speakers, recordings and results"

    def view_on_site(self, obj: Study) -> str:
        return reverse("studio:settings", args=[obj.slug])

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        return redirect("studio:new_study")

    def delete_model(self, request: HttpRequest, obj: Study) -> None:
        erasure.delete_study(obj)


@admin.register(Sitting)
class SittingAdmin(Deletable):
    list_display = ["__str__", "speaker", "device", "started"]
    consequence = ", with its recordings and everything made from them"

    def delete_model(self, request: HttpRequest, obj: Sitting) -> None:
        erasure.erase_takes(obj.speaker.study, obj.recordings.all())
        obj.delete()
