"""Edits in Django's admin go the same way as those in the workbench, and deletions go through erasure."""

from contextlib import suppress
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from speechlab.common.administration import Deletable, Guarded
from speechlab.corpus import erasure, events
from speechlab.corpus.models import Membership, Recording, Speaker, Study
from speechlab.curation import edits, roles, speakers
from speechlab.curation.changes import Conflict, Refused
from speechlab.curation.models import Change, Edit, Filing, Screening, Suspicion, TeamLink

admin.site.register([Edit, Filing, Screening, Suspicion], Guarded)
admin.site.register(TeamLink, Deletable)


@admin.register(Change)
class ChangeAdmin(Guarded):
    list_display = ["__str__", "study", "user", "when", "prompted", "undone"]
    list_select_related = ["study", "user"]
    list_filter = ["action", "prompted"]


class CheckedForm(forms.ModelForm):
    """The admin validates and saves in one transaction, so a lock taken here lasts until the edit is made."""

    def clean(self) -> None:
        if self.errors:
            return
        try:
            self.check(self.cleaned_data)
        except Refused as refusal:
            raise forms.ValidationError(str(refusal)) from None

    def check(self, given: dict[str, Any]) -> None:
        raise NotImplementedError


class RecordingForm(CheckedForm):
    seen = forms.IntegerField(widget=forms.HiddenInput)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.initial["seen"] = self.instance.version

    def check(self, given: dict[str, Any]) -> None:
        recording, changed = self.instance, set(self.changed_data)
        events.lock(recording.study)
        edits.check_version(recording, given["seen"])
        self.values: edits.Values = {}
        if "transcript" in changed:
            self.values |= edits.labelled(recording.study, given["transcript"].split())
        if changed & {"status", "reject_reason"}:
            rejected = given["status"] == Recording.Status.REJECTED
            kept = {"status": given["status"], "reject_reason": ""}
            self.values |= edits.rejected(given["reject_reason"]) if rejected else kept
        if changed & {"crop_start", "crop_end"}:
            span = given["crop_start"], given["crop_end"]
            if span.count(None) == 1:
                raise Refused("Give both ends of the crop, or neither.")
            self.values |= edits.cropped(recording, None if None in span else span)


@admin.register(Recording)
class RecordingAdmin(Deletable):
    form = RecordingForm
    editable = ("transcript", "status", "reject_reason", "crop_start", "crop_end", "seen")
    list_display = ["__str__", "speaker", "study", "state", "status", "flags"]
    list_filter = ["state", "status", "study"]
    search_fields = ["speaker__name", "=transcript", "source_path"]
    consequence = ", with everything made from it"

    def view_on_site(self, obj: Recording) -> str:
        return reverse("curation:workbench", args=[obj.study.slug, obj.pk])

    def save_model(self, request: HttpRequest, obj: Recording, form: Any, change: bool) -> None:
        edits.edit(obj, request.user, Change.Action.EDIT, form.values, version=form.cleaned_data["seen"])

    def delete_model(self, request: HttpRequest, obj: Recording) -> None:
        self.delete_queryset(request, Recording.objects.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet) -> None:
        for study in Study.objects.filter(pk__in=queryset.values("study")):
            erasure.erase_takes(study, Recording.objects.filter(study=study, pk__in=queryset.values("pk")))


class SpeakerForm(CheckedForm):
    seen = forms.CharField(widget=forms.HiddenInput)

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.initial["seen"] = self._state_of(self.instance)

    @staticmethod
    def _state_of(speaker: Speaker) -> str:
        return ascii([speaker.details, speaker.consent_analysis, speaker.consent_release])

    def clean_details(self) -> dict[str, str]:
        details = self.cleaned_data["details"] or {}
        if not isinstance(details, dict) or not all(isinstance(value, str) for value in details.values()):
            raise forms.ValidationError('Write names and texts, such as {"accent": "Welsh"}.')
        return details

    def check(self, given: dict[str, Any]) -> None:
        events.lock(self.instance.study)
        if given["seen"] != self._state_of(Speaker.objects.get(pk=self.instance.pk)):
            raise Conflict("This speaker changed after you opened the page. Reload it.")


@admin.register(Speaker)
class SpeakerAdmin(Deletable):
    form = SpeakerForm
    editable = ("details", *speakers.CONSENTS, "seen")
    list_display = ["name", "study", "consent_analysis", "consent_release", "created"]
    list_filter = ["study"]
    search_fields = ["name", "pseudonym"]
    consequence = ", with anyone merged into them, their recordings and everything made from those"

    def view_on_site(self, obj: Speaker) -> str:
        return reverse("curation:speaker", args=[obj.study.slug, obj.pk])

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        # A contributor's consent is theirs to change, and merged speakers' columns are not their own answers.
        fixed = (
            speakers.CONSENTS
            if obj and (obj.contributes or obj.merged_into_id or obj.merged.exists())
            else ()
        )
        return [*super().get_readonly_fields(request, obj), *fixed]

    def save_model(self, request: HttpRequest, obj: Speaker, form: Any, change: bool) -> None:
        given = form.cleaned_data
        if values := {field: given[field] for field in given if given[field] != form.initial[field]}:
            speakers.edit(obj, request.user, values)

    def delete_model(self, request: HttpRequest, obj: Speaker) -> None:
        erasure.withdraw(obj)


class MembershipForm(CheckedForm):
    def check(self, given: dict[str, Any]) -> None:
        if self.instance.pk:
            events.lock(self.instance.study)
            roles.check(self.instance.study, self.instance.user, given["role"])


@admin.register(Membership)
class MembershipAdmin(Deletable):
    form = MembershipForm
    editable = ("study", "user", "role")
    list_display = ["user", "study", "role"]
    actions = None  # each of two owners may go, but not both at once

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return ["id", "study", "user"] if obj else ["id"]

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """Django asks this before it deletes a user too, so a study's only owner cannot be deleted."""
        with suppress(Refused):
            if obj:
                roles.check(obj.study, obj.user, None)
            return super().has_delete_permission(request)
        return False

    def delete_model(self, request: HttpRequest, obj: Membership) -> None:
        roles.assign(obj.study, obj.user, None)
