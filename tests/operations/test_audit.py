import io
import os

import pytest
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command

from speechlab.corpus import files
from speechlab.operations.audit import audit
from tests.support.studies import make_study


def test_damaged_missing_and_orphaned_files_are_found(db):
    study = make_study()
    assert audit().sound
    first, second, third = study.recordings.all()[:3]
    files.write(damaged := files.original_path(study, first.sha256), b"other bytes")
    default_storage.delete(missing := files.original_path(study, second.sha256))
    default_storage.delete(derived := files.telephone_path(study, third.fingerprint))
    files.write(orphan := files.original_path(study, "a" * 64), b"left behind")
    os.utime(default_storage.path(orphan), (0, 0))
    files.write(on_its_way := files.original_path(study, "b" * 64), b"its row is about to be written")

    found = audit()
    assert (found.damaged, found.missing, found.rebuildable, found.orphaned) == (
        [damaged],
        [missing],
        [derived],
        [orphan],
    )
    with pytest.raises(CommandError):
        call_command("audit", "--delete-orphans", stdout=io.StringIO())
    assert (default_storage.exists(orphan), default_storage.exists(on_its_way)) == (False, True)


def test_a_mistyped_data_folder_neither_passes_an_audit_nor_gives_a_backup(db, tmp_path):
    for arguments in (["audit"], ["backup", tmp_path / "backup.zip"]):
        with pytest.raises(CommandError, match="Check SPEECHLAB_DATA"):
            call_command(*arguments)
    assert not list(tmp_path.iterdir())
