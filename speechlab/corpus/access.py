"""Who may see or change a study."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import F, QuerySet, Value
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import get_object_or_404

from speechlab.corpus.models import Role, Study

View = Callable[..., HttpResponseBase]


def studies_of(user: Any) -> QuerySet[Study]:
    """The user's studies, each with their `role` in it. An administrator owns every study."""
    if user.is_superuser:
        return Study.objects.annotate(role=Value(Role.OWNER.value))
    return Study.objects.filter(memberships__user=user.pk or 0).annotate(role=F("memberships__role"))


def study_for(user: Any, slug: str, role: Role) -> Study:
    """The study, if the user has the role in it. An outsider is not told that it exists."""
    study: Any = get_object_or_404(studies_of(user), slug=slug)
    if study.role < role:
        raise PermissionDenied(f"This needs the role of {role.label.lower()} in {study}.")
    study.can_curate, study.can_manage = study.role >= Role.CURATOR, study.role >= Role.OWNER
    return study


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
