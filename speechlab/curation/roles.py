"""Giving and taking roles, without ever leaving a study with nobody to manage it."""

from datetime import timedelta
from typing import Any

from django.utils import timezone

from speechlab.common import tokens
from speechlab.corpus import events
from speechlab.corpus.access import studies_of
from speechlab.corpus.models import Role, Study
from speechlab.curation.changes import Refused
from speechlab.curation.models import TeamLink

LINK_LIFE = timedelta(days=7)


def check(study: Study, user: Any, role: int | None) -> None:
    owners = study.memberships.filter(role=Role.OWNER, user__is_active=True)
    if role != Role.OWNER and list(owners.values_list("user", flat=True)) == [user.pk]:
        raise Refused(f"{user} is the only owner. Make someone else an owner first.")


def assign(study: Study, user: Any, role: int | None) -> None:
    """None takes the user off the team."""
    with events.locked(study):
        check(study, user, role)
        if role is None:
            study.memberships.filter(user=user).delete()
        else:
            study.memberships.update_or_create(user=user, defaults={"role": role})


def new_link(study: Study, author: Any, role: int, note: str = "") -> str:
    """Returns the token, which is not stored."""
    study.team_links.filter(expires__lte=timezone.now()).delete()
    token, expires = tokens.new_token(), timezone.now() + LINK_LIFE
    study.team_links.create(role=role, note=note, author=author, digest=tokens.digest(token), expires=expires)
    return token


def open_link(token: str) -> TeamLink | None:
    """A link lapses with its author's right to make it."""
    link = TeamLink.objects.filter(digest=tokens.digest(token), expires__gt=timezone.now()).first()
    if link and link.author.is_active:
        owned = studies_of(link.author).filter(pk=link.study_id, role=Role.OWNER)  # type: ignore[misc]
        return link if owned.exists() else None
    return None


def redeem(link: TeamLink, user: Any) -> None:
    """Use the link up. It creates the user if they are new, and never lowers a role."""
    with events.locked(link.study):
        if not TeamLink.objects.filter(pk=link.pk).delete()[0]:
            raise Refused("This link has just been used.")
        if not user.pk:
            user.save()
        if not link.study.memberships.filter(user=user, role__gte=link.role).exists():
            assign(link.study, user, link.role)
