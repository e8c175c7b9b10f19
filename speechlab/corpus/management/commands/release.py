from argparse import ArgumentParser
from typing import Any

from speechlab.common.commands import InstanceCommand
from speechlab.corpus.commands import find_study
from speechlab.corpus.exporting.releases import describe_splits, make_release


class Command(InstanceCommand):
    help = "Freeze the recordings that nobody rejected under a name that runs and exports can cite."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", metavar="NAME")
        parser.add_argument("--study", required=True, metavar="SLUG")
        parser.add_argument("--notes", default="", help="shown in the dataset card")
        for split in ("test", "dev"):
            chosen = f"the {split} speakers; those who are named for neither split train"
            parser.add_argument(
                f"--{split}", nargs="+", action="extend", default=[], metavar="SPEAKER", help=chosen
            )

    def handle(self, **options: Any) -> None:
        chosen = {name: options[name] for name in ("name", "notes", "test", "dev")}
        release = make_release(find_study(options["study"]), **chosen)
        self.stdout.write(f"Release {release} holds {release.items.count():,} recordings.")
        self.stdout.write(f"Splits: {describe_splits(release)}.")
