"""Running instances of this checkout and of the released commit, for benchmarks that compare the two."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil

from tests.support.instance import CHECKOUT, Instance, wait_until
from tests.support.production import production

RELEASED_COMMIT = "68bc7a9"
SETUPS = ("default", "production", "s3")
"""One `serve`; PostgreSQL, Redis and Celery with a shared folder; and the same with a bucket."""


@contextmanager
def checkouts() -> Iterator[dict[str, Path]]:
    """Yield the folders of the released commit and of this checkout, by the names that tables give them."""
    archive = subprocess.run(
        ["git", "archive", RELEASED_COMMIT], cwd=CHECKOUT, capture_output=True, check=True
    )
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
        yield {"released": Path(folder), "this": CHECKOUT}


@contextmanager
def running(setup: str, checkout: Path, **environment: str) -> Iterator[list[Instance]]:
    """Yield the hosts of an empty instance with two evaluation workers. The first has the web server."""
    environment["SPEECHLAB_WORKERS"] = "2"
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        if setup == "default":
            stack.callback((site := Instance(folder, checkout, **environment)).stop)
            yield [site.start("--web-processes=2")]
        else:
            options = {"processes": 2, "bucket": setup == "s3", "checkout": checkout}
            yield stack.enter_context(production(folder, **options, **environment)).hosts


def cpu_seconds(processes: list[psutil.Process]) -> float:
    """Return the processor time of these processes so far, with that of their children that have ended."""
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def wait_for_jobs(site: Instance, seconds: float = 3600) -> None:
    unfinished = "SELECT 1 FROM jobs_job WHERE state IN ('queued', 'running') LIMIT 1"
    wait_until(lambda: not site.query(unfinished), seconds, "the jobs to end")
