import json
from argparse import ArgumentParser
from typing import Any

from recognizer.reduction import summarise, systems
from recognizer.systems.conditions import GENERATED
from speechlab.corpus.commands import find_study
from speechlab.experiments import reduction
from speechlab.experiments.commands import RunCommand, stored_noise
from speechlab.experiments.models.results import results_of


class Command(RunCommand):
    help = "Find how few coefficients and bits a study needs in noise. Run it again to resume it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        several: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}
        add("--study", required=True, metavar="SLUG")
        add("--noise", **several, help=f"files, noises of the study, or {', '.join(GENERATED)}")
        add("--snr", **several, help="levels in dB, or clean; the whole ladder unless given")
        add("--training-noise", **several, help="noises for multi-condition training; clean unless given")
        add("--matcher", default=systems.MATCHER, metavar="M")
        add("--protocol", default=systems.PROTOCOL, metavar="P")
        add("--json", action="store_true", help="print the whole summary as JSON")

    def handle(self, **options: Any) -> None:
        study = find_study(options["study"])
        noise = [stored_noise(study, name) for name in options["noise"] or systems.NOISE]
        training_noise = [stored_noise(study, name) for name in options["training_noise"]]
        run = reduction.start(
            study,
            noise,
            options["matcher"],
            options["protocol"],
            snr=options["snr"],
            training_noise=training_noise,
        )
        self.finish(run)
        summary = summarise(results_of(run, facts=True))
        self.stdout.write(json.dumps(summary.to_dict()) if options["json"] else str(summary))
