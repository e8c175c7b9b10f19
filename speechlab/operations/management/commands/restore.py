from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand

from speechlab.corpus.models import Recording
from speechlab.corpus.record import LOG_NAME
from speechlab.operations import backups


class Command(BaseCommand):
    help = "Fill an empty instance from a backup, then erase again whatever was withdrawn after it."
    requires_system_checks: Any = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--erasures",
            type=Path,
            nargs="+",
            default=[],
            metavar="LOG",
            help=f"the {LOG_NAME} of the instance that was backed up; one in the data folder is always read",
        )

    def handle(self, file: Path, erasures: list[Path], **options: Any) -> None:
        logs = [*erasures, *settings.DATA.glob(LOG_NAME)]
        applied = backups.restore(file, logs)
        self.stdout.write(
            f"Restored {Recording.objects.count():,} recordings. Later erasures applied: {applied}."
        )
        if not logs:
            self.stderr.write(
                f"No {LOG_NAME} was found: anyone who withdrew after the backup must be erased again."
            )
