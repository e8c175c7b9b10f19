from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from speechlab.common.commands import InstanceCommand
from speechlab.corpus.commands import require_content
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
            recordings = backups.write(file)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror or error}.") from error
        self.stdout.write(f"Wrote {file}, with {recordings:,} recordings and the secret key.")
