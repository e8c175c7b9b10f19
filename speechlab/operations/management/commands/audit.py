import json
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from django.core.files.storage import default_storage
from django.core.management import CommandError

from speechlab.common.commands import InstanceCommand
from speechlab.corpus.commands import require_content
from speechlab.operations.audit import audit


class Command(InstanceCommand):
    help = "Verify the checksum of every audio file, and find missing and orphaned files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--delete-orphans", action="store_true")
        parser.add_argument("--json", action="store_true")

    def handle(self, **options: Any) -> None:
        require_content()
        found = audit()
        if options["json"]:
            self.stdout.write(json.dumps(asdict(found)))
        else:
            kinds = {kind: paths for kind, paths in asdict(found).items() if kind != "checked"}
            for kind, paths in kinds.items():
                for path in paths:
                    self.stdout.write(f"{kind}: {path}")
            counts = ", ".join(f"{len(paths)} {kind}" for kind, paths in kinds.items())
            self.stdout.write(f"Checked {found.checked:,} files: {counts}.")
        while options["delete_orphans"] and found.orphaned:
            default_storage.delete(found.orphaned.pop())
        if not found.sound:
            raise CommandError(
                "Take missing or damaged files from a backup; --delete-orphans removes orphans."
            )
