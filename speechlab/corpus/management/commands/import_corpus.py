import json
import sys
from argparse import ArgumentParser
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import OperationalError

from recognizer.data.readers import Listing, read_layout
from recognizer.data.readers.files import Folder
from recognizer.data.vocabulary import Word
from speechlab.corpus.commands import InstanceCommand, check_slug
from speechlab.corpus.importing import fsdd
from speechlab.corpus.importing.importer import Importer, Outcome
from speechlab.corpus.importing.words import refuse_new_words
from speechlab.corpus.models import Study

REFUSALS_SHOWN = 50


class Command(InstanceCommand):
    help = "Import a folder, a zip, a table of files or one long recording. The study is created if needed."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add, source = parser.add_argument, parser.add_mutually_exclusive_group(required=True)
        source.add_argument("path", nargs="?", type=Path, metavar="PATH")
        source.add_argument("--fsdd", action="store_true", help="download the Free Spoken Digit Dataset")
        add("--study", required=True, metavar="SLUG")
        add("--pattern", help="the end of each path without its extension, such as {word}/{speaker}_{take}")
        add("--words", help="split one recording at its pauses: everything that it says, in order")
        add("--speaker", help="who speaks in the recording that is split")
        add("--add-words", action="store_true", help="add words that an existing study lacks")
        add("--json", action="store_true", help="print the result as JSON")

    def handle(self, **options: Any) -> None:
        slug = check_slug(options["study"])
        existing = Study.objects.filter(slug=slug).first()
        known = existing.vocabulary.words if existing else ()
        with _listed(options, known) as listing:
            if existing and not options["add_words"]:
                refuse_new_words(listing, known, "import with --add-words to add it")
            for line in (f"Layout: {listing.layout}", *listing.notes):
                self.stderr.write(line, style_func=str)
            study, created = Study.objects.get_or_create(slug=slug, defaults={"title": slug})
            outcome = self._import(study, listing, created)
        self.stdout.write(json.dumps(outcome.to_dict()) if options["json"] else _summary(outcome, slug))
        if not (outcome.imported or outcome.duplicates):
            if created:
                study.delete()
            raise CommandError("Nothing was imported: every file was refused.")

    def _import(self, study: Study, listing: Listing, fresh: bool) -> Outcome:
        from tqdm import tqdm

        tqdm.monitor_interval = 0  # its thread would not survive the workers' fork
        total, interval = len(listing.entries) + len(listing.refused), 0.2 if sys.stderr.isatty() else 5
        with tqdm(
            desc="Importing", total=total, unit=" files", file=self.stderr._out, mininterval=interval
        ) as bar:
            importer = Importer(study, listing, lambda outcome: bar.update(outcome.files - bar.n))
            try:
                # The files are on this host alone, so the work is not queued as jobs.
                outcome = importer.run(fresh=fresh, workers=settings.WORKERS)
            except (OSError, OperationalError) as error:
                raise CommandError(
                    f"The import stopped: {error}. {importer.outcome.imported:,} recordings were stored. "
                    "Run the command again for the rest."
                ) from error
            bar.update(total - bar.n)
        return outcome


@contextmanager
def _listed(options: dict[str, Any], known: Sequence[Word]) -> Iterator[Listing]:
    path, said, speaker = options["path"], options["words"], options["speaker"]
    if options["fsdd"]:
        with fsdd.downloaded(known) as listing:
            yield listing
    elif said is None and speaker is None:
        yield read_layout(path, options["pattern"], known)
    elif said and speaker and path.is_file():
        from recognizer.data.readers.splitting import split_recording

        yield split_recording(Folder(path.parent, [path.name]), said, speaker, known)
    else:
        raise CommandError("To split a recording, give the path of one audio file, --words and --speaker.")


def _summary(outcome: Outcome, slug: str) -> str:
    refused = sorted(outcome.refused)
    lines = [f"Refused {path}: {reason}" for path, reason in refused[:REFUSALS_SHOWN]]
    if len(refused) > REFUSALS_SHOWN:
        lines.append(f"…and {len(refused) - REFUSALS_SHOWN:,} more; --json lists them all.")
    counts = f"{outcome.imported:,} imported, {outcome.duplicates:,} duplicates, {len(refused):,} refused"
    return "\n".join([*lines, f"Study {slug}: {counts}."])
