"""A backup is a zip of a manifest, every table, every stored file, the record's log and the secret key."""

import json
import os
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
from filelock import FileLock, Timeout

from speechlab.common.commands import migrate
from speechlab.corpus import files, inventory, partial_files, record, replay
from speechlab.corpus.models import Recording
from speechlab.operations import tables

FORMAT = 1
MANIFEST = "manifest.json"
FILES = "files/"
UNFINISHED = "unfinished-restore"
"""In the data folder during a restore. It says whether the folder had a log before the first attempt."""


def write(path: Path) -> int:
    """Write a backup, and return how many recordings it holds. The instance may be in use."""
    partial_files.remove_abandoned()
    with partial_files.writing(path) as file:
        recordings = _pack(file)
        file.flush()
        os.fsync(file.fileno())
    partial_files.sync_path(path.parent)
    return recordings


def _pack(target: IO[bytes]) -> int:
    """The tables are of one moment, and the files that they refer to are copied after it."""
    started = timezone.now()
    with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        with tables.one_moment():
            for label, model in tables.models_of(apps).items():
                with archive.open(f"tables/{label}.jsonl", "w", force_zip64=True) as table:
                    table.writelines(tables.dump(model))
            recordings = Recording.objects.count()
            stored = set(files.walk(files.STUDIES))
            stored -= inventory.orphans(stored)
        archive.compression = ZIP_STORED
        for path in sorted(stored):
            with (
                suppress(FileNotFoundError),  # erased since, which the log below then says
                default_storage.open(path) as file,
                archive.open(FILES + path, "w", force_zip64=True) as copy,
            ):
                copy.writelines(file.chunks())
        archive.writestr(record.LOG_NAME, "".join(line.text() for line in record.stored_lines()))
        archive.writestr("secret-key", settings.SECRET_KEY)
        manifest = {"format": FORMAT, "started": started.isoformat(), "schema": tables.schema_version()}
        archive.writestr(MANIFEST, json.dumps(manifest))
    return recordings


def restore(path: Path, logs: Sequence[Path], *, no_log: bool = False) -> int:
    """Fill an empty instance, wholly or not at all. Returns how many later decisions were applied again.

    `logs` are those of the instance that was backed up. Without one, here or in the data folder, the caller
    must state that there is `no_log`.
    """
    try:
        with FileLock(settings.DATA / "restore.lock", timeout=0), ZipFile(path) as archive:
            _require_empty()
            manifest = _checked_manifest(archive)
            logged = [*record.read_log(archive.open(record.LOG_NAME), path), *_later_lines(logs, no_log)]
            return _fill(archive, manifest, logged)
    except Timeout:
        raise CommandError("Another restore into this instance is running.") from None
    except (OSError, BadZipFile) as error:
        raise CommandError(f"Cannot restore {path}: {error}.") from error


def _require_empty() -> None:
    for table in {"corpus_study", "auth_user"}.intersection(connection.introspection.table_names()):
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT 1 FROM {table} LIMIT 1")
            if cursor.fetchone():
                raise CommandError(
                    "This instance already holds studies or accounts. Restore into an empty one."
                )
    if not (settings.DATA / UNFINISHED).exists() and next(files.walk(files.STUDIES), None):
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


def _had_own_log() -> bool:
    """A log that an unfinished restore began is no evidence of what people decided."""
    marker = settings.DATA / UNFINISHED
    return marker.read_text() == "True" if marker.exists() else record.log_path().exists()


def _later_lines(logs: Sequence[Path], no_log: bool) -> list[record.Line]:
    if not (logs or no_log or _had_own_log()):
        raise CommandError(
            "Nothing was restored. People may have withdrawn or changed their consent since this backup. "
            f"Name the old data folder's {record.LOG_NAME} with --erasures, "
            "or state with --no-erasures that there is none."
        )
    every = [*logs, *settings.DATA.glob(record.LOG_NAME)]
    return [line for log in every for line in record.read_log(log.read_bytes().splitlines(), log)]


def _fill(archive: ZipFile, manifest: dict[str, Any], logged: list[record.Line]) -> int:
    """Files come last, so that the voices which the log erases are never written."""
    marker = settings.DATA / UNFINISHED
    marker.write_text(str(_had_own_log()))
    partial_files.sync_path(settings.DATA)
    files.delete_folder(files.STUDIES)  # what an earlier attempt left
    with tables.replacing():
        historical = tables.recreate(manifest["schema"])
        tables.load(historical, lambda label: archive.open(f"tables/{label}.jsonl"))
        tables.check_references("IMMEDIATE")
        migrate()
        tables.check_references("DEFERRED")
        applied = replay.replay(logged)
        _unpack_files(archive)
        with partial_files.writing(settings.DATA / "secret-key") as key:  # invitation links derive from it
            key.write(archive.read("secret-key"))
        partial_files.sync_path(settings.DATA / "secret-key")
    marker.unlink()
    return applied


def _unpack_files(archive: ZipFile) -> None:
    packed = {name.removeprefix(FILES) for name in archive.namelist() if name.startswith(FILES)}
    wanted = sorted(packed - inventory.orphans(packed))
    for path in wanted:
        with archive.open(FILES + path) as member:
            default_storage.save(path, member)
    files.flush(wanted)
