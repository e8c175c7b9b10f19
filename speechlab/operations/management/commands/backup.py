import os
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from speechlab.corpus.commands import InstanceCommand, require_content
from speechlab.corpus.models import Recording
from speechlab.operations import backups


class Command(InstanceCommand):
    help = (
        "Write the database, every stored file and the secret key to one zip file. The server may be running."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, file: Path, **options: Any) -> None:
        require_content()
        if file.exists():
            raise CommandError(f"{file} exists already. Choose a new name.")
        try:
            # Only its owner can read a temporary file, and it gets its name only when it is whole.
            with tempfile.TemporaryDirectory(dir=file.parent, prefix=".backup-") as folder:
                with tempfile.NamedTemporaryFile(dir=folder, delete=False) as partial:
                    backups.write(partial)
                    partial.flush()
                    os.fsync(partial.fileno())
                Path(partial.name).rename(file)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from error
        self.stdout.write(f"Wrote {file}, with {Recording.objects.count():,} recordings and the secret key.")
