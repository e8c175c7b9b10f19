from argparse import ArgumentParser
from typing import Any

from speechlab.common.commands import InstanceCommand
from speechlab.corpus.commands import find_study
from speechlab.corpus.exporting.releases import make_release


class Command(InstanceCommand):
    help = "Freeze the recordings that nobody rejected under a name that runs and exports can cite."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--study", required=True, metavar="SLUG")
        parser.add_argument("--notes", default="", help="shown in the dataset card")

    def handle(self, **options: Any) -> None:
        release = make_release(find_study(options["study"]), options["name"], options["notes"])
        self.stdout.write(f"Release {release} holds {release.items.count():,} recordings.")
