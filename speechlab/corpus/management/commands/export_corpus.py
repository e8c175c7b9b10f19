from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from recognizer.data.writers import FORMATS, export_files, write_folder, write_zip
from speechlab.corpus.commands import InstanceCommand, find_release, find_study
from speechlab.corpus.exporting.selection import AUDIO, dataset, exportable


class Command(InstanceCommand):
    help = "Export accepted recordings, under pseudonyms and within the consent given."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("out", type=Path, metavar="OUT", help="a new or empty folder, or a name that ends in .zip")
        add("--study", required=True, metavar="SLUG")
        add("--format", required=True, choices=FORMATS)
        add(
            "--audio",
            choices=AUDIO,
            default="processed",
            help="8 kHz WAV (the default), or the files as received",
        )
        add("--release", metavar="NAME", help="a named release, in place of the dataset as it is now")

    def handle(self, **options: Any) -> None:
        from tqdm import tqdm

        study, out = find_study(options["study"]), options["out"].expanduser()
        release = find_release(study, options["release"])
        chosen, zipped = dataset(study, release, options["audio"]), out.suffix.lower() == ".zip"
        files = export_files(chosen, options["format"], "" if zipped else str(out.resolve()))
        shown = tqdm(
            files, "Exporting", len(chosen.clips), unit=" files", file=self.stderr._out, leave=False, delay=1
        )
        try:
            (write_zip if zipped else write_folder)(shown, out)
        except OSError as error:
            raise CommandError(f"Nothing was exported: {error}") from error
        _, withheld = exportable(study, release)
        held = f" {withheld:,} more were left out for lack of consent to release." if withheld else ""
        self.stdout.write(f"Exported {len(chosen.clips):,} recordings to {out}.{held}")
