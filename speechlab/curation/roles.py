"""Giving and taking roles, without ever leaving a study with nobody to manage it."""

from datetime import timedelta
from typing import Any

from django.db import IntegrityError
from django.db.models import Count, F, QuerySet
from django.utils import timezone

from speechlab.common import tokens
from speechlab.corpus import events
from speechlab.corpus.access import studies_of
from speechlab.corpus.models import Role, Study
from speechlab.curation.changes import Refused
from speechlab.curation.models import TeamLink

LINK_DAYS = 7


def check(study: Study, user: Any, role: int | None) -> None:
    owners = study.memberships.filter(role=Role.OWNER, user__is_active=True)
    if role != Role.OWNER and list(owners.values_list("user", flat=True)) == [user.pk]:
        raise Refused(f"{user} is the only owner. Make someone else an owner first.")


def assign(study: Study, user: Any, role: int | None) -> None:
    """Give the user this role. None takes them off the team."""
    with events.locked(study):
        check(study, user, role)
        if role is None:
            study.memberships.filter(user=user).delete()
        else:
            study.memberships.update_or_create(user=user, defaults={"role": role})


def owned_by(user: Any) -> QuerySet[Study]:
    return studies_of(user).filter(role=Role.OWNER)  # type: ignore[misc]


def may_recover(helper: Any, user: Any) -> bool:
    """Return whether the helper may let the user set a new password.

    Whoever makes that link could use it, so the account must open nothing that is not the helper's already.
    """
    if helper.is_superuser:
        return True
    if user.is_staff or user.is_superuser:
        return False
    theirs = set(user.memberships.values_list("study", flat=True))
    return bool(theirs) and theirs <= set(owned_by(helper).values_list("pk", flat=True))


def new_link(
    study: Study, author: Any, role: int, note: str = "", *, places: int = 1, days: int = LINK_DAYS
) -> str:
    """Make a link that admits so many people, and return its token, which is not stored."""
    if role == Role.OWNER and places > 1:
        raise Refused("A link that makes an owner can be for one person only.")
    study.team_links.filter(expires__lte=timezone.now()).delete()
    token, expires = tokens.new_token(), timezone.now() + timedelta(days=days)
    study.team_links.create(
        role=role, note=note, author=author, digest=tokens.digest(token), expires=expires, places=places
    )
    return token


def open_links(study: Study) -> QuerySet[TeamLink]:
    """Return the study's links that have time and places left, each with the number `taken`."""
    unexpired = study.team_links.filter(expires__gt=timezone.now())
    return unexpired.annotate(taken=Count("joined")).filter(taken__lt=F("places"))


def is_open(link: TeamLink) -> bool:
    """Return whether the link still admits people. It lapses with its author's right to make it."""
    by_an_owner = link.author.is_active and owned_by(link.author).filter(pk=link.study_id).exists()
    return by_an_owner and open_links(link.study).filter(pk=link.pk).exists()


def has_role(study: Study, user: Any, role: int) -> bool:
    held = study.memberships.filter(user=user.pk or 0).first()
    return held is not None and Role(held.role).includes(role)


def redeem(link: TeamLink, user: Any) -> None:
    """Give the user one of the link's places, saving the user first if they are new. No role is lowered."""
    with events.locked(link.study):
        if has_role(link.study, user, link.role):
            return
        if not is_open(link):
            raise Refused("The last place on this link has just been taken.")
        if link.joined.filter(pk=user.pk or 0).exists():
            raise Refused("You have used this link before, and an owner has changed your role since.")
        try:
            if not user.pk:
                user.save()
        except IntegrityError:
            raise Refused("Someone has just taken that username. Choose another.") from None
        link.joined.add(user)
        assign(link.study, user, link.role)
