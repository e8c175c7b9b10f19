"""What the commands that start runs share."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from recognizer.systems.conditions import BUILT_IN
from speechlab.common.commands import InstanceCommand
from speechlab.corpus.commands import find_release
from speechlab.corpus.models import Study
from speechlab.corpus.source import add_noise
from speechlab.experiments import summaries
from speechlab.experiments.compiling import load_kernel
from speechlab.experiments.models import Run
from speechlab.jobs.models import Queue
from speechlab.jobs.workers import finish_group, work_once

SEVERAL: dict[str, Any] = {"nargs": "+", "action": "extend", "default": []}


class RunCommand(InstanceCommand):
    def add_dataset_arguments(self, parser: ArgumentParser) -> None:
        """Add the options that choose recordings."""
        add = parser.add_argument
        add("--study", required=True, metavar="SLUG")
        add("--speakers", **SEVERAL, metavar="NAME", help="only these speakers")
        add("--release", metavar="NAME", help="a named release, in place of the dataset as it is now")

    def add_shared_arguments(self, parser: ArgumentParser) -> None:
        """Add the options that choose recordings and say how systems are trained on them."""
        self.add_dataset_arguments(parser)
        add = parser.add_argument
        add("--endpoints", metavar="E", help="adaptive (the default), attack-decay or none")
        add("--training-noise", **SEVERAL, help="noises for multi-condition training")
        add("--seed", type=int, default=0)

    def dataset(self, study: Study, options: dict[str, Any]) -> dict[str, Any]:
        """Wait for uploads to be preprocessed, and return the fields of a run that choose its recordings."""
        while work_once([Queue.UPLOADS]):
            pass
        speakers = dict(study.speakers.filter(name__in=options["speakers"]).values_list("name", "pk"))
        if unknown := [name for name in options["speakers"] if name not in speakers]:
            raise CommandError(f"{study} has no speaker {unknown[0]!r}.")
        return {"speaker_ids": list(speakers.values()), "release": find_release(study, options["release"])}

    def finish(self, run: Run) -> None:
        """Work on the run, showing progress, until it is done."""
        from tqdm import tqdm

        def show() -> None:
            state = summaries.progress(run)
            bar.total = state.total
            bar.update(state.done - bar.n)

        tqdm.monitor_interval = 0  # its thread would not survive the workers' fork
        interval = 0.2 if sys.stderr.isatty() else 5
        while run.active:  # an erasure makes it start again
            with tqdm(desc=f"Run {run.pk}", file=self.stderr._out, mininterval=interval) as bar:
                failed = finish_group(run.group, show, load_kernel)
            if failed:
                raise CommandError(failed[0].error)
            run.refresh_from_db()
        if run.status != Run.Status.DONE:
            raise CommandError(run.error or f"{run} was {run.status}.")


def stored_noise(study: Study, name: str) -> str:
    """Workers may be on other hosts, so a noise file goes into the study's storage."""
    if name.lower() in BUILT_IN or not Path(name).is_file():
        return name
    return add_noise(study, name, Path(name).read_bytes()).name
