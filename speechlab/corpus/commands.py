"""What management commands share: an instance that is ready, a study, progress and plain errors."""

import sys
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from recognizer.errors import RecognizerError
from speechlab.corpus.models import Release, Study
from speechlab.jobs.workers import finish_group


class InstanceCommand(BaseCommand):
    """Works on an empty data folder with no server running."""

    requires_system_checks: Any = []  # they load every page, which no command should wait for

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            migrate()
            return super().execute(*args, **options)
        except RecognizerError as error:
            raise CommandError(error) from error

    def wait_for(self, group: str, description: str, progress: Callable[[], tuple[int, int]]) -> None:
        """Work on a group of jobs until it is finished. `progress` gives how much is done, and of what."""
        from tqdm import tqdm

        tqdm.monitor_interval = 0  # its thread would not survive the workers' fork
        with tqdm(
            desc=description, file=self.stderr._out, mininterval=0.2 if sys.stderr.isatty() else 5
        ) as bar:

            def show() -> None:
                done, bar.total = progress()
                bar.update(done - bar.n)

            failed = finish_group(group, show)
        if failed:
            raise CommandError(failed[0].error)


def migrate() -> None:
    def pending() -> bool:
        executor = MigrationExecutor(connection)
        return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))

    from filelock import FileLock

    try:
        with FileLock(settings.DATA / "migrate.lock"):
            if pending():
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except OperationalError as error:
        raise CommandError(f"The database cannot be used: {error}") from error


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
