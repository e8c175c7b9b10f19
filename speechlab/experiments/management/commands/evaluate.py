import json
from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from recognizer.evaluation.protocols import PROTOCOLS
from recognizer.evaluation.settings import Settings
from recognizer.systems.conditions import BUILT_IN, CHANNELS
from recognizer.systems.recipes import PRESETS
from speechlab.corpus.commands import find_study
from speechlab.corpus.models import Study
from speechlab.experiments import elsewhere, outside, reproducing, runs
from speechlab.experiments.commands import SEVERAL, RunCommand, stored_noise
from speechlab.experiments.models import Run


class Command(RunCommand):
    help = "Evaluate a study. With no features and no matchers, use the recommended recipe for the protocol."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        self.add_shared_arguments(parser)
        add("--features", **SEVERAL, metavar="F", help="such as mfcc or etsi-afe+hlda:dims=9")
        add("--matchers", **SEVERAL, metavar="M", help="such as dtw or hmm")
        protocols = ", ".join(PROTOCOLS.parts)
        add("--protocol", metavar="P", help=f"{protocols}; loo by default, with options as in takes:4")
        add("--preset", choices=PRESETS, help="a named recipe, or a published system with its own protocol")
        add("--noise", **SEVERAL, help=f"files, noises of the study, or {', '.join(BUILT_IN)}")
        add("--snr", **SEVERAL, help="levels in dB, or clean")
        add("--channel", choices=CHANNELS, default="none")
        add("--recogniser", type=Path, metavar="FILE", help="test this saved .npz or .onnx file as it is")
        add("--reproduce", type=int, metavar="RUN", help="compute this run again, and compare the two")
        add("--json", action="store_true", help="print the whole report as JSON")
        add("--trn", type=Path, metavar="DIR", help="write transcripts for sclite here")

    def handle(self, **options: Any) -> None:
        study = find_study(options["study"])
        run = self._reproduce(study, options) if options["reproduce"] else self._start(study, options)
        self.finish(run)
        report = runs.library_report(run)
        self.stdout.write(json.dumps(report.to_dict()) if options["json"] else str(report))
        if agreement := reproducing.agreement(run):
            self.stderr.write(str(agreement), style_func=str)
        if options["trn"]:
            try:
                report.write_trn(options["trn"])
            except OSError as error:
                raise CommandError(f"Cannot write to {options['trn']}: {error.strerror}.") from error
        if not any(
            result.words or (result.detection and result.detection.other_words.size)
            for result in report.results
        ):
            raise CommandError(f"Nothing could be tested. {' '.join(report.remarks())}")

    def _reproduce(self, study: Study, options: dict[str, Any]) -> Run:
        choices = {**asdict(Settings()), "speakers": None, "release": None, "recogniser": None}
        if given := [name for name, default in choices.items() if options[name] and options[name] != default]:
            raise CommandError(
                f"--reproduce keeps the run's own settings, so leave out --{given[0].replace('_', '-')}."
            )
        if not (run := study.runs.filter(pk=(number := options["reproduce"])).first()):
            raise CommandError(f"{study} has no run {number}.")
        return reproducing.reproduce(run)

    def _start(self, study: Study, options: dict[str, Any]) -> Run:
        dataset = self.dataset(study, options)
        settings = Settings(
            **{
                name: options[name]
                for name in (
                    "features",
                    "matchers",
                    "preset",
                    "protocol",
                    "endpoints",
                    "snr",
                    "channel",
                    "seed",
                )
            },
            noise=tuple(stored_noise(study, name) for name in options["noise"]),
            training_noise=tuple(stored_noise(study, name) for name in options["training_noise"]),
        )
        if path := options["recogniser"]:
            with path.open("rb") as file:
                data = file.read(elsewhere.MAX_BYTES + 1)
            return elsewhere.start(study, data, path.name[: outside.LONGEST_NAME], settings, **dataset)
        return runs.start(study, settings, **dataset, even_if_untestable=True)
