from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from recognizer.corpora.writers.export import export_files
from recognizer.corpora.writers.formats import FORMATS
from recognizer.corpora.writers.output import NamedFiles, write_folder, zip_chunks
from recognizer.corpora.writers.sound import CODECS
from recognizer.quantities import RATE
from speechlab.common.commands import InstanceCommand
from speechlab.corpus import partial_files
from speechlab.corpus.commands import find_release, find_study
from speechlab.corpus.exporting.audio import AudioFormat
from speechlab.corpus.exporting.selection import ExportOptions, dataset, exportable


class Command(InstanceCommand):
    help = "Export a study's recordings, under pseudonyms and within the consent given."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("out", type=Path, metavar="OUT", help="a new or empty folder, or a name that ends in .zip")
        add("--study", required=True, metavar="SLUG")
        add("--format", required=True, choices=FORMATS)
        add("--rate", metavar="HZ", help=f"such as 16000, or 'original'; the default is {RATE}")
        add("--codec", choices=CODECS, help="the default is wav")
        add(
            "--audio",
            choices=("processed", "original"),
            default="processed",
            help="cropped mono audio (the default), or every sample and channel as received",
        )
        add("--accepted-only", action="store_true", help="leave out takes that no curator has reviewed")
        add("--release", metavar="NAME", help="a named release, in place of the dataset as it is now")
        add("--url", default="", help="where the dataset will be published, for its card and metadata")
        add("--creator", default="", metavar="NAME", help="who made the dataset, for its card and metadata")

    def handle(self, **options: Any) -> None:
        from tqdm import tqdm

        study, out = find_study(options["study"]), options["out"].expanduser()
        release = find_release(study, options["release"])
        stated = {name: options[name] for name in ("accepted_only", "url", "creator")}
        chosen = dataset(study, ExportOptions(release, _audio_format(options), **stated))
        zipped = out.suffix.lower() == ".zip"
        files = export_files(chosen, options["format"], "" if zipped else str(out.resolve()))
        shown = tqdm(
            files, "Exporting", len(chosen.clips), unit=" files", file=self.stderr._out, leave=False, delay=1
        )
        try:
            (_write_zip if zipped else write_folder)(shown, out)
        except OSError as error:
            raise CommandError(f"Nothing was exported: {error}") from error
        _, withheld = exportable(study, release)
        held = f" {withheld:,} more were left out for lack of consent to release." if withheld else ""
        self.stdout.write(f"Exported {len(chosen.clips):,} recordings to {out}.{held}")


def _write_zip(files: NamedFiles, path: Path) -> None:
    if path.exists():
        raise CommandError(f"{str(path)!r} is in the way: export to a new name.")
    path.parent.mkdir(parents=True, exist_ok=True)
    with partial_files.writing(path) as file:
        file.writelines(zip_chunks(files))


def _audio_format(options: dict[str, Any]) -> AudioFormat:
    if options["audio"] == "original":
        if options["rate"] or options["codec"]:
            raise CommandError("--audio original converts nothing. Leave it out to use --rate or --codec.")
        return AudioFormat(original=True)
    rate = str(options["rate"] or RATE)
    if rate != "original" and not rate.isdecimal():
        raise CommandError(
            f"--rate takes a whole number of hertz, such as 16000, or 'original', not {rate!r}."
        )
    return AudioFormat(None if rate == "original" else int(rate), options["codec"] or "wav")
