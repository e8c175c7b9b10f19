"""The bases of the management commands."""

from pkgutil import iter_modules
from typing import Any

from django.apps import apps
from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection, transaction
from django.db.migrations.recorder import MigrationRecorder
from django.dispatch import Signal

from recognizer.errors import RecognizerError

starting = Signal()
"""Sent when a command has its tables, and before it does anything."""


class PlainCommand(BaseCommand):
    """A command that reports the library's errors as one line, without a traceback."""

    requires_system_checks: Any = []  # they load every page, which no command should wait for

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            return super().execute(*args, **options)
        except RecognizerError as error:
            raise CommandError(error) from error


class InstanceCommand(PlainCommand):
    """A command that works on an empty data folder, with no server running."""

    def execute(self, *args: Any, **options: Any) -> Any:
        migrate()
        try:
            starting.send(type(self))
        except (OSError, OperationalError) as error:
            raise CommandError(
                f"An unfinished request of an earlier process cannot be settled: {error}"
            ) from error
        return super().execute(*args, **options)


def migrate() -> None:
    """Create the tables, or apply any pending migrations, in one process at a time."""
    from filelock import FileLock

    try:
        with FileLock(settings.DATA / "migrate.lock"):
            if not connection.introspection.table_names():
                _create_tables()
            elif _pending_migrations():
                call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except OperationalError as error:
        raise CommandError(f"The database cannot be used: {error}") from error


def _pending_migrations() -> list[tuple[str, str]]:
    """Return the app and name of each migration that has not been applied, without importing any."""
    applied = MigrationRecorder(connection).applied_migrations()
    return [
        (app.label, module.name)
        for app in apps.get_app_configs()
        for module in iter_modules([f"{app.path}/migrations"])
        if (app.label, module.name) not in applied
    ]


def _create_tables() -> None:
    """Make an empty database as the migrations would leave it. Replaying them takes seconds longer."""
    from django.core.management.sql import emit_post_migrate_signal

    applied: Any = MigrationRecorder.Migration
    with connection.schema_editor() as editor:
        for model in (*apps.get_models(), applied):
            if not model._meta.proxy:
                editor.create_model(model)
        applied.objects.bulk_create(applied(app=app, name=name) for app, name in _pending_migrations())
    with transaction.atomic():
        emit_post_migrate_signal(0, False, connection.alias)
