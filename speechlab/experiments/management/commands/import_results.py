import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from recognizer.corpora.readers.transcripts import MAX_BYTES
from recognizer.data.splits import SPLITS
from speechlab.corpus.commands import find_study
from speechlab.experiments import runs
from speechlab.experiments.commands import RunCommand
from speechlab.experiments.outside import import_results


class Command(RunCommand):
    help = "Score another recogniser's transcripts, and keep them as a result."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("file", type=Path, metavar="FILE", help="a CSV, JSON-lines, Kaldi text or .trn file")
        add("--name", required=True, help="what results call the system")
        self.add_dataset_arguments(parser)
        add("--split", choices=SPLITS, default="", help="score only this split of the release or import")
        add("--json", action="store_true", help="print the whole report as JSON")

    def handle(self, **options: Any) -> None:
        study, path = find_study(options["study"]), options["file"]
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        chosen = self.dataset(study, options) | {"split": options["split"]}
        imported = import_results(study, data, path.name, options["name"], **chosen)
        report = json.dumps(imported.to_dict()) if options["json"] else str(runs.library_report(imported.run))
        self.stdout.write(report)
        for sentence in [*imported.sentences(), f"It is run {imported.run.pk} of {study.slug}."]:
            self.stderr.write(sentence, style_func=str)
