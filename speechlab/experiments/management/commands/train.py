from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from recognizer.systems.conditions import plan_conditions
from recognizer.systems.recipes import PRESETS
from speechlab.corpus.commands import find_study
from speechlab.corpus.source import StudyAudio
from speechlab.experiments import recognisers
from speechlab.experiments.commands import RunCommand, stored_noise
from speechlab.experiments.freezing import chosen_recordings
from speechlab.experiments.models import Run


class Command(RunCommand):
    help = "Fit a recogniser to a study and save it. It learns only from speakers who agreed to release."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("out", type=Path, metavar="OUT", help="the file to write, such as digits.npz or words.onnx")
        add("--preset", choices=PRESETS, help="a named recipe; the default is the recommended one")
        add("--features", metavar="F", help="such as mfcc or etsi-afe+hlda:dims=9")
        add("--matcher", metavar="M", help="such as dtw or hmm")
        add("--strings", action="store_true", help="recognise strings of words, even if taught single words")
        self.add_shared_arguments(parser)

    def handle(self, **options: Any) -> None:
        from recognizer.systems.fitting import system_for

        study, out = find_study(options["study"]), options["out"]
        if out.is_dir() or not out.parent.is_dir():
            raise CommandError(f"Cannot write to {out}: name a file in a folder that exists.")
        chosen = chosen_recordings(run := Run(study=study, settings_json={}, **self.dataset(study, options)))
        recordings = recognisers.releasable(study, chosen, run.release)
        speakers = {recording.speaker for recording in recordings}
        refusing = sorted({recording.speaker for recording in chosen} - speakers)
        if refusing and (options["speakers"] or not speakers):
            raise CommandError(f"A recogniser holds voices, and {refusing[0]} has not agreed to release.")
        if not recordings:
            raise CommandError(f"{study} has no accepted recordings that may be analysed.")
        named = {name: options[name] for name in ("features", "matcher", "preset", "endpoints", "strings")}
        system = system_for(recordings, **named)
        if out.suffix.lower() == ".onnx" and not system.spots:
            raise CommandError("Only the spotter is an ONNX file: add --preset spotter, or name an .npz.")
        noises = [stored_noise(study, name) for name in options["training_noise"]]
        conditions = plan_conditions(
            recordings, StudyAudio(study), training_noise=noises, seed=options["seed"]
        )
        self.stderr.write(f"Fitting a recogniser to {len(recordings):,} recordings…", style_func=str)
        data = recognisers.fit(study, system, recordings, conditions, options["seed"]).to_bytes()
        if len(recognisers.releasable(study, recordings, run.release)) < len(recordings):
            raise CommandError("Someone refused meanwhile, so nothing was saved. Run it again.")
        out.write_bytes(data)
        self.stdout.write(f"Saved {out}. Recordings: {len(recordings):,}. Speakers: {len(speakers):,}.")
        if left_out := len(chosen) - len(recordings):
            self.stdout.write(f"Recordings left out for lack of consent to release: {left_out:,}.")
