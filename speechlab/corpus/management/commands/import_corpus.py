import json
import sys
from argparse import ArgumentParser
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError
from django.db import OperationalError

from recognizer.corpora.readers.files import Folder
from recognizer.corpora.readers.layouts import read_layout
from recognizer.corpora.readers.listing import Listing
from recognizer.corpora.readers.reading import forked_decoders
from recognizer.data.vocabulary import Word
from recognizer.forks import Forks
from speechlab.common.commands import InstanceCommand
from speechlab.corpus.commands import check_slug
from speechlab.corpus.importing import fsdd
from speechlab.corpus.importing.importer import Importer
from speechlab.corpus.importing.intake import Intake
from speechlab.corpus.importing.outcome import ImportOutcome
from speechlab.corpus.importing.undoing import delete_if_unused
from speechlab.corpus.importing.words import refuse_new_words
from speechlab.corpus.models import Study

FILES_SHOWN = 50
NAMES_SHOWN = 12
REFUSING = "New refusals of consent"
OVERRULED = "A yes that changes nothing, since only an owner can lift a refusal"


class Command(InstanceCommand):
    help = (
        "Import a folder, an archive, a table of files or one long recording, into a study that may be new."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add, source = parser.add_argument, parser.add_mutually_exclusive_group(required=True)
        source.add_argument("path", nargs="?", type=Path, metavar="PATH")
        source.add_argument("--fsdd", action="store_true", help="download the Free Spoken Digit Dataset")
        add("--study", required=True, metavar="SLUG")
        add("--pattern", help="the end of each path without its extension, such as {word}/{speaker}_{take}")
        add("--encoding", help="of tables and archived names that are not Unicode, such as cp1252 or cp866")
        add("--words", help="split one recording at its pauses: everything that it says, in order")
        add("--speaker", help="who speaks in the recording that is split")
        add("--add-words", action="store_true", help="add words that an existing study lacks")
        add("--dry-run", action="store_true", help="say what would happen, and store nothing")
        add("--json", action="store_true", help="print the result as JSON")

    def handle(self, **options: Any) -> None:
        slug = check_slug(options["study"])
        existing = Study.objects.filter(slug=slug).first()
        known = existing.vocabulary.words if existing else ()
        with forked_decoders(settings.WORKERS) as decoders, _listed(options, known) as listing, listing.files:
            if known and not options["add_words"]:
                refuse_new_words(listing, known, "import with --add-words to add it")
            for line in _as_read(listing):
                self.stderr.write(line, style_func=str)
            files_listed = bool(listing.entries or listing.refused)
            study, created = Study.objects.get_or_create(slug=slug, defaults={"title": slug, "words": []})
            try:
                outcome = self._import(study, listing, decoders, dry_run=options["dry_run"])
            finally:
                if created:
                    delete_if_unused(study)
        heading = f"Study {slug}, with nothing stored" if options["dry_run"] else f"Study {slug}"
        self.stdout.write(json.dumps(outcome.to_dict()) if options["json"] else _summary(outcome, heading))
        if files_listed and not (outcome.imported or outcome.duplicates):
            raise CommandError("Nothing was imported: every file was refused.")

    def _import(
        self, study: Study, listing: Listing, decoders: Forks | None, *, dry_run: bool
    ) -> ImportOutcome:
        """The files are on this host alone, so the work is not queued as jobs."""
        from tqdm import tqdm

        intake, interval = Intake(study, listing), 0.2 if sys.stderr.isatty() else 5
        for sentence, names in ((REFUSING, intake.new_refusals()), (OVERRULED, intake.overruled())):
            if names:
                self.stderr.write(_counted(sentence, names), style_func=str)
        doing = "Checking" if dry_run else "Importing"
        with tqdm(
            None, doing, intake.total, file=self.stderr._out, mininterval=interval, unit=" files"
        ) as bar:

            def report(handled: int) -> None:
                bar.update(handled - bar.n)

            try:
                if dry_run:
                    intake.outcome.imported = len(intake.check(report, decoders))
                else:
                    Importer(intake, study.imports.create(), report).run(decoders)
            except (OSError, OperationalError) as error:
                raise CommandError(
                    f"The import stopped: {error}. {intake.outcome.imported:,} recordings were stored. "
                    "Run the command again for the rest."
                ) from error
            report(intake.total)
        return intake.outcome


@contextmanager
def _listed(options: dict[str, Any], known: Sequence[Word]) -> Iterator[Listing]:
    path, said, speaker = options["path"], options["words"], options["speaker"]
    if options["fsdd"]:
        with fsdd.downloaded(known) as listing:
            yield listing
    elif said is None and speaker is None:
        yield read_layout(path, options["pattern"], known, options["encoding"])
    elif said and speaker and path.is_file():
        from recognizer.corpora.readers.splitting import split_recording

        yield split_recording(Folder(path.parent, [path.name]), said, speaker, known)
    else:
        raise CommandError("To split a recording, give the path of one audio file, --words and --speaker.")


def _counted(kind: str, names: Collection[str]) -> str:
    more = ", …" if len(names) > NAMES_SHOWN else ""
    return f"{kind} ({len(names):,}): {', '.join(sorted(names)[:NAMES_SHOWN])}{more}"


def _as_read(listing: Listing) -> list[str]:
    """Show the words and names as they were understood, where a misreading is easy to see."""
    words = _counted("Words", {word for entry in listing.entries for word in entry.words})
    speakers = _counted("Speakers", {entry.speaker for entry in listing.entries})
    return [f"Layout: {listing.layout}", words, speakers, *listing.notes]


def _summary(outcome: ImportOutcome, heading: str) -> str:
    lines = []
    for verb, left_out in (("Duplicate", outcome.duplicates), ("Refused", outcome.refused)):
        lines += [f"{verb} {file.path}: {file.reason}" for file in left_out[:FILES_SHOWN]]
        if len(left_out) > FILES_SHOWN:
            lines.append(f"…and {len(left_out) - FILES_SHOWN:,} more; --json lists them all.")
    counts = (outcome.imported, len(outcome.duplicates), len(outcome.refused))
    return "\n".join([*lines, "{}: {:,} imported, {:,} duplicates, {:,} refused.".format(heading, *counts)])
