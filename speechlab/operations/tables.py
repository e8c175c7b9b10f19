"""The whole database as lines of JSON, which any supported database and any later version can load."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any, Literal

from django.apps import apps as present_apps
from django.apps.registry import Apps
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

BATCH = 200
NOT_KEPT = {"sessions.session", "jobs.heartbeat", "common.submission"}


def models_of(apps: Apps) -> dict[str, type[Model]]:
    every = (model for model in apps.get_models(include_auto_created=True) if not model._meta.proxy)
    return {model._meta.label_lower: model for model in every if model._meta.label_lower not in NOT_KEPT}


def schema_version() -> list[tuple[str, str]]:
    """The newest migration of each app."""
    return MigrationExecutor(connection).loader.graph.leaf_nodes()


@contextmanager
def one_moment() -> Iterator[None]:
    """Queries inside all see the same state, and hold up no writer as `atomic` would on SQLite."""
    sqlite = connection.vendor == "sqlite"
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED" if sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def dump(model: type[Model]) -> Iterator[bytes]:
    """A line of column names, then a line for each row."""
    columns = [field.attname for field in model._meta.concrete_fields]
    yield _line(columns)
    yield from map(_line, model._base_manager.order_by("pk").values_list(*columns).iterator(BATCH))


def _line(values: object) -> bytes:
    def as_text(value: object) -> str:
        return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)

    return json.dumps(values, default=as_text, separators=(",", ":")).encode() + b"\n"


@contextmanager
def replacing() -> Iterator[None]:
    """Open one transaction in which tables can be dropped, created, filled and migrated."""
    with connection.constraint_checks_disabled(), transaction.atomic():  # SQLite's migrations need them off
        yield
        connection.check_constraints()


def check_references(when: Literal["IMMEDIATE", "DEFERRED"]) -> None:
    """PostgreSQL alters no table whose checks are still to come, and its migrations leave some immediate."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SET CONSTRAINTS ALL {when}")


def recreate(version: list[tuple[str, str]]) -> Apps:
    """Replace every table by the empty ones of that version. Returns its models."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    if set(version) == set(loader.graph.leaf_nodes()) and not executor.migration_plan(version):
        kept = [model._meta.db_table for model in models_of(present_apps).values()]
        connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), kept, allow_cascade=True))
        return loader.project_state().apps
    executor.migrate([(app, None) for app in loader.migrated_apps])
    return MigrationExecutor(connection).migrate(version).apps


def load(apps: Apps, lines_of: Callable[[str], Iterable[bytes]]) -> None:
    """Fill every table, inside `replacing`. References are checked at the end, so any order will do."""
    models = models_of(apps)
    check_references("DEFERRED")
    for label, model in models.items():
        rows = map(json.loads, lines_of(label))
        fields: list[Any] = [model._meta.get_field(column) for column in next(rows)]
        for field in fields:
            field.auto_now = field.auto_now_add = False  # or saving would replace the stored time
        while batch := list(islice(rows, BATCH)):
            model._base_manager.bulk_create(
                model(**{f.attname: f.to_python(value) for f, value in zip(fields, row, strict=True)})
                for row in batch
            )
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
