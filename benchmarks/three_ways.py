"""Times the same work through the library, the command and the page, on a small input and on a large one.

Commands are whole processes. The library and the pages are timed in a process that has already started, and a
page's time includes its jobs on one worker.
"""

import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import recognizer
from benchmarks.harness import print_table, seconds, whole_process
from tests.support.instance import ADMIN, Instance

STUDY = ("--study", "digits")
PAGE = f"""
import io, time
from django.test import Client
from speechlab.jobs.workers import work_once
client = Client(headers={{{{"host": "localhost"}}}})
client.force_login(User.objects.get(username={ADMIN!r}))
client.get("/")
Job.objects.filter(priority__gt=0).delete()
def read(response):
    assert response.status_code < 400, response.status_code
    return b"".join(response)
def work():
    while work_once():
        Job.objects.filter(priority__gt=0).delete()  # Nobody waits for the automatic runs and screening.
start = time.perf_counter()
{{}}
print(time.perf_counter() - start)
"""
RUN = """
page = client.post("/s/digits/runs/new/", {!r}).url
work(); read(client.get(page))
assert (Run.objects.latest("pk").status, Run.objects.latest("pk").settings.seed) == ("done", 5)
"""


class Times(NamedTuple):
    work: str
    library: float | None = None
    command: float | None = None
    page: float | None = None


class Site:
    """An empty instance. Its methods return seconds."""

    def __init__(self, folder: Path, **environment: str) -> None:
        self.instance = Instance(folder, SPEECHLAB_WORKERS="2", **environment)
        self.instance.create_admin()

    def command(self, *arguments: object) -> float:
        return whole_process(self.instance.command(*arguments), self.instance.environment)[0]

    def page(self, code: str) -> float:
        return float(self.instance.python(PAGE.format(code)))

    def run(self, **fields: object) -> float:
        """Submit the form of a new run. Its own seed keeps it from reusing an earlier result."""
        return self.page(RUN.format({"seed": 5, **fields}))

    def evaluation(
        self, work: str, corpus: recognizer.Corpus, preset: str, protocol: str, **options: object
    ) -> Times:
        given = ",".join(f"{name}={value}" for name, value in options.items())
        spec = f"{protocol}:{given}" if options else protocol
        fields = {f"protocol.{protocol}.{name}": value for name, value in options.items()}
        return Times(
            work,
            seconds(lambda: recognizer.evaluate(corpus, preset=preset, protocol=spec)),
            self.command("evaluate", *STUDY, "--preset", preset, "--protocol", spec),
            self.run(recipe=preset, protocol=protocol, **fields),
        )


def compare(title: str, measure: Callable[[Path, int], Iterator[Times]], small: int, large: int) -> None:
    """Print what `measure` finds for each size, in an empty folder."""

    def rows() -> Iterator[list[str]]:
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            both = measure(Path(first), small), measure(Path(second), large)
            for (work, *lesser), (_, *greater) in zip(*both, strict=True):
                pairs = zip(lesser, greater, strict=True)
                yield [work, *("" if a is None else f"{a:.1f} and {b:.1f}" for a, b in pairs)]

    print_table([title, "Library", "Command", "Page"], rows())
