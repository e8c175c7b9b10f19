import json
from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from recognizer.evaluation.settings import Settings
from recognizer.systems.conditions import CHANNELS, GENERATED
from recognizer.systems.recipes import PRESETS
from speechlab.corpus.commands import find_release, find_study
from speechlab.corpus.models import Study
from speechlab.experiments import runs
from speechlab.experiments.commands import RunCommand, stored_noise
from speechlab.experiments.freezing import chosen_recordings
from speechlab.experiments.models import Run
from speechlab.jobs.models import Queue
from speechlab.jobs.workers import work_once


class Command(RunCommand):
    help = "Evaluate a study. With no features and no matchers, use the recommended recipe for the protocol."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
        add("--study", required=True, metavar="SLUG")
        add("--features", **several, metavar="F", help="such as mfcc or etsi-afe+hlda:dims=9")
        add("--matchers", **several, metavar="M", help="such as dtw or hmm")
        add(
            "--protocol",
            metavar="P",
            help="loo (the default), takes:K, cross-sitting, pooled, loso or split:K",
        )
        add("--preset", choices=PRESETS, help="a published system, with its endpointer and protocol")
        add("--endpoints", metavar="E", help="adaptive (the default), attack-decay or none")
        add("--noise", **several, help=f"files, noises of the study, or {', '.join(GENERATED)}")
        add("--snr", **several, help="levels in dB, or clean")
        add("--training-noise", **several, help="noises for multi-condition training")
        add("--channel", choices=CHANNELS, default="none")
        add("--seed", type=int, default=0)
        add("--speakers", **several, metavar="NAME", help="only these speakers")
        add("--release", metavar="NAME", help="a named release, in place of the dataset as it is now")
        add("--reproduce", type=int, metavar="RUN", help="the settings and frozen recordings of this run")
        add("--json", action="store_true", help="print the whole report as JSON")
        add("--trn", type=Path, metavar="DIR", help="write transcripts for sclite here")

    def handle(self, **options: Any) -> None:
        study = find_study(options["study"])
        while work_once([Queue.UPLOADS]):
            pass
        run = self._reproduce(study, options) if options["reproduce"] else self._start(study, options)
        self.finish(run)
        report = runs.library_report(run)
        self.stdout.write(json.dumps(report.to_dict()) if options["json"] else str(report))
        if options["trn"]:
            try:
                report.write_trn(options["trn"])
            except OSError as error:
                raise CommandError(f"Cannot write to {options['trn']}: {error.strerror}.") from error

    def _reproduce(self, study: Study, options: dict[str, Any]) -> Run:
        choices = {**asdict(Settings()), "preset": None, "speakers": None, "release": None}
        if given := [name for name, default in choices.items() if options[name] and options[name] != default]:
            raise CommandError(
                f"--reproduce keeps the run's own settings, so leave out --{given[0].replace('_', '-')}."
            )
        if not (run := study.runs.filter(pk=(number := options["reproduce"])).first()):
            raise CommandError(f"{study} has no run {number}.")
        return runs.reproduce(run)

    def _start(self, study: Study, options: dict[str, Any]) -> Run:
        speakers = dict(study.speakers.filter(name__in=options["speakers"]).values_list("name", "pk"))
        if unknown := [name for name in options["speakers"] if name not in speakers]:
            raise CommandError(f"{study} has no speaker {unknown[0]!r}.")
        release = find_release(study, options["release"])
        settings = Settings(
            **{
                name: options[name]
                for name in ("features", "matchers", "protocol", "endpoints", "snr", "channel", "seed")
            },
            noise=tuple(stored_noise(study, name) for name in options["noise"]),
            training_noise=tuple(stored_noise(study, name) for name in options["training_noise"]),
        )
        choice: dict[str, Any] = {"speaker_ids": list(speakers.values()), "release": release}
        voices = (
            chosen_recordings(Run(study=study, **choice)) if settings.noise or settings.training_noise else []
        )
        runs.check_conditions(study, settings, voices)
        return runs.start(study, settings.with_preset(options["preset"]), **choice)
