"""Who may see or change a study."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django import template
from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet, Value
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404

from speechlab.corpus import replay
from speechlab.corpus.models import Role, Study

register = template.Library()

View = Callable[..., HttpResponseBase]


def studies_of(user: Any) -> QuerySet[Study]:
    """The user's studies, each with their `role` in it. An administrator owns every study."""
    if user.is_superuser:
        return Study.objects.annotate(role=Value(Role.OWNER.value))
    return Study.objects.filter(memberships__user=user.pk or 0).annotate(role=F("memberships__role"))


def study_for(user: Any, slug: str, role: Role) -> Study:
    """The study, if the user has the role in it. An outsider is not told that it exists.

    Every page and API route of a study comes through here, so none shows what a failed request refused.
    """
    study: Any = get_object_or_404(studies_of(user), slug=slug)
    if replay.settle(study):
        study = get_object_or_404(studies_of(user), slug=slug)
    held = Role(study.role)
    if not held.includes(role):
        raise PermissionDenied(f"This needs the role of {role.label.lower()} in {study}.")
    study.can_run, study.can_curate, study.can_manage = map(
        held.includes, (Role.STUDENT, Role.CURATOR, Role.OWNER)
    )
    study.reader_id = user.pk
    return study


@register.filter
def may_change(study: Any, author_id: int | None) -> bool:
    """Return whether the user for whom `study_for` fetched the study may change what this author made."""
    return study.can_curate or (study.can_run and author_id == study.reader_id)


def require_own(study: Study, user: Any, author_id: int | None) -> None:
    """Refuse a student who would cancel, keep or delete what someone else has made."""
    if not may_change(study_for(user, study.slug, Role.STUDENT), author_id):
        raise PermissionDenied(f"Only its author or a curator of {study} can change this.")


def administrator(user: Any, action: str = "create a study") -> Any:
    if not user.is_superuser:
        raise PermissionDenied(f"Only an administrator can {action}.")
    return user


def study_view(role: Role = Role.VIEWER) -> Callable[[View], View]:
    """Turn a view's `slug` argument into `study`, for users who have the role in it."""

    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: HttpRequest, slug: str, **arguments: Any) -> HttpResponseBase:
            return view(request, study_for(request.user, slug, role), **arguments)

        guarded.role = role  # type: ignore[attr-defined]
        return guarded

    return guard
