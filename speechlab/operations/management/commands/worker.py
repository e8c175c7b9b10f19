from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from speechlab.common.commands import InstanceCommand
from speechlab.jobs.models import Queue
from speechlab.operations.lifetime import run_until_stopped


class Command(InstanceCommand):
    help = "Run workers without a web server: on Celery if REDIS_URL is set."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queues", nargs="+", choices=Queue.values, default=Queue.values)
        parser.add_argument("--processes", type=int, default=settings.WORKERS or 1, help="for each queue")

    def handle(self, **options: Any) -> None:
        run_until_stopped(dict.fromkeys(options["queues"], options["processes"]))
