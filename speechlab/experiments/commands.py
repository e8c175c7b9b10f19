"""What the commands that start runs share."""

from pathlib import Path

from django.core.management import CommandError

from recognizer.systems.conditions import GENERATED
from speechlab.corpus.commands import InstanceCommand
from speechlab.corpus.models import Study
from speechlab.corpus.source import add_noise
from speechlab.experiments import summaries
from speechlab.experiments.models import Run


class RunCommand(InstanceCommand):
    def finish(self, run: Run) -> None:
        """Work on the run, showing progress, until it is done."""

        def progress() -> tuple[int, int]:
            state = summaries.progress(run)
            return state.done, state.total

        while run.active:  # an erasure makes it start again
            self.wait_for(run.group, f"Run {run.pk}", progress)
            run.refresh_from_db()
        if run.status != Run.Status.DONE:
            raise CommandError(run.error or f"{run} was {run.status}.")


def stored_noise(study: Study, name: str) -> str:
    """Workers may be on other hosts, so a noise file goes into the study's storage."""
    if name.lower() in GENERATED or not Path(name).is_file():
        return name
    return add_noise(study, name, Path(name).read_bytes()).name
