from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from speechlab.common.commands import PlainCommand
from speechlab.corpus.models import Recording
from speechlab.corpus.record import LOG_NAME
from speechlab.operations import backups


class Command(PlainCommand):
    help = "Fill an empty instance from a backup, with every withdrawal and change of consent made since."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        log = parser.add_mutually_exclusive_group()
        log.add_argument(
            "--erasures",
            type=Path,
            nargs="+",
            default=[],
            metavar="LOG",
            help=f"the {LOG_NAME} of the instance that was backed up; one in the data folder is always read",
        )
        log.add_argument("--no-erasures", action="store_true", help="state that there is no such log")

    def handle(self, file: Path, erasures: list[Path], no_erasures: bool, **options: Any) -> None:
        applied = backups.restore(file, erasures, no_log=no_erasures)
        self.stdout.write(
            f"Restored {Recording.objects.count():,} recordings. Later decisions applied: {applied}."
        )
