"""A backup is a zip of a manifest, every table, every stored file and the secret key."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from django.apps import apps
from django.conf import settings
from django.core.files.storage import default_storage
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from speechlab.corpus import files, record, replay
from speechlab.corpus.commands import migrate
from speechlab.operations import audit, tables

FORMAT = 1
MANIFEST = "manifest.json"
FILES = "files/"


def write(target: IO[bytes]) -> None:
    """Safe while the instance is in use: the tables are of one moment, and the files are copied after it."""
    started = timezone.now()
    with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        with tables.one_moment():
            for label, model in tables.models_of(apps).items():
                with archive.open(f"tables/{label}.jsonl", "w", force_zip64=True) as table:
                    table.writelines(tables.dump(model))
        archive.compression = ZIP_STORED
        for path in files.walk(files.STUDIES):
            with (
                suppress(FileNotFoundError),  # erased since, which the log below then says
                default_storage.open(path) as stored,
                archive.open(FILES + path, "w", force_zip64=True) as copy,
            ):
                copy.writelines(stored.chunks())
        archive.writestr(record.LOG_NAME, "".join(entry.line() for entry in record.stored_entries()))
        archive.writestr("secret-key", settings.SECRET_KEY)
        manifest = {"format": FORMAT, "started": started.isoformat(), "schema": tables.schema_version()}
        archive.writestr(MANIFEST, json.dumps(manifest))


def restore(path: Path, logs: Sequence[Path]) -> int:
    """Fill an empty instance. Returns how many later erasures from the logs were applied again."""
    _require_empty()
    try:
        with ZipFile(path) as archive:
            manifest = _checked_manifest(archive)
            logged = list(record.read_log(archive.open(record.LOG_NAME), path))
            for log in logs:
                logged += record.read_log(log.read_bytes().splitlines(), log)
            _unpack(archive, manifest)
    except (OSError, BadZipFile) as error:
        raise CommandError(f"Cannot restore {path}: {error}.") from error
    migrate()
    applied = replay.replay(logged)
    for orphan in audit.orphans():  # uploaded while the backup was being made
        default_storage.delete(orphan)
    return applied


def _require_empty() -> None:
    for table in {"corpus_study", "auth_user"}.intersection(connection.introspection.table_names()):
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                raise CommandError(
                    "This instance already holds studies or accounts. Restore into an empty one."
                )
    if next(files.walk(files.STUDIES), None):
        raise CommandError("This instance's file storage is not empty. Move its files away first.")


def _checked_manifest(archive: ZipFile) -> dict[str, Any]:
    if MANIFEST not in archive.namelist():
        raise BadZipFile("it is not a SpeechLab backup")
    if damaged := archive.testzip():
        raise BadZipFile(f"{damaged} in it is damaged")
    manifest = json.loads(archive.read(MANIFEST))
    manifest["schema"] = list(map(tuple, manifest["schema"]))
    if manifest["format"] > FORMAT or set(manifest["schema"]) - set(MigrationLoader(None).graph.nodes):
        raise BadZipFile("a newer SpeechLab made it, so upgrade first")
    return manifest


def _unpack(archive: ZipFile, manifest: dict[str, Any]) -> None:
    historical = tables.recreate(manifest["schema"])
    stored = [name.removeprefix(FILES) for name in archive.namelist() if name.startswith(FILES)]
    try:
        for path in stored:
            with archive.open(FILES + path) as member:
                default_storage.save(path, member)
        files.flush(stored)
        tables.load(
            historical,
            {label: archive.open(f"tables/{label}.jsonl") for label in tables.models_of(historical)},
        )
    except BaseException:
        files.delete_folder(files.STUDIES)  # so that it can be tried again
        raise
    # Invitation links are derived from the key.
    (key := settings.DATA / "secret-key").touch(mode=0o600)
    key.write_bytes(archive.read("secret-key"))
