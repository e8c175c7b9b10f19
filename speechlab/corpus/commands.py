"""Finds the studies and releases that a command's arguments name."""

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import CommandError

from speechlab.corpus.models import Release, Study


def require_content() -> None:
    """For commands whose success on a mistyped, and so new, data folder would mislead."""
    if not (Study.objects.exists() or User.objects.exists()):
        raise CommandError(
            f"The instance in {settings.DATA} has no study and no account. Check SPEECHLAB_DATA."
        )


def find_study(slug: str) -> Study:
    if study := Study.objects.filter(slug=slug).first():
        return study
    known = ", ".join(Study.objects.values_list("slug", flat=True)[:20])
    raise CommandError(
        f"There is no study {slug!r}. " + (f"There are: {known}." if known else "Import one first.")
    )


def find_release(study: Study, name: str | None) -> Release | None:
    if (release := study.releases.filter(name=name).first()) or not name:
        return release
    raise CommandError(f"{study} has no release {name!r}.")


def check_slug(slug: str) -> str:
    """For commands that create the study."""
    try:
        return Study._meta.get_field("slug").clean(slug, None)
    except ValidationError:
        raise CommandError(f"{slug!r} cannot name a study: use up to 60 letters, digits, - and _.") from None
