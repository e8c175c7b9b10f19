"""The base of the management commands that wait for jobs."""

import sys
from collections.abc import Callable

from django.core.management import CommandError

from speechlab.common.commands import InstanceCommand
from speechlab.jobs.workers import finish_group


class JobCommand(InstanceCommand):
    def wait_for(self, group: str, description: str, progress: Callable[[], tuple[int, int]]) -> None:
        """Work on a group of jobs until it is finished. `progress` gives how much is done, and of what."""
        from tqdm import tqdm

        tqdm.monitor_interval = 0  # its thread would not survive the workers' fork
        with tqdm(
            desc=description, file=self.stderr._out, mininterval=0.2 if sys.stderr.isatty() else 5
        ) as bar:

            def show() -> None:
                done, bar.total = progress()
                bar.update(done - bar.n)

            failed = finish_group(group, show)
        if failed:
            raise CommandError(failed[0].error)
