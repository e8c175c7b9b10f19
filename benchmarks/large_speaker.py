"""One speaker with 3,000 takes: two workers against one, and the work that one relabel sets off unasked.

The speaker is all of FSDD under one name.
"""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import print_table, public_audio, whole_process
from benchmarks.instances import checkouts, cpu_seconds, wait_for_jobs
from recognizer.evaluation.settings import CORE
from tests.support.instance import Instance

GRID = """
from speechlab.experiments.runs import evaluate_when_settled
evaluate_when_settled(Study.objects.get())
"""
RELABEL = """
from speechlab.curation.edits import relabel
take = Recording.objects.filter(transcript="3").first()
relabel(take, None, ["8"], version=take.version)
"""


def write_one_speaker(folder: Path) -> None:
    folder.mkdir()
    for take, path in enumerate(sorted(public_audio("corpora", "fsdd").glob("*.wav"))):
        shutil.copy(path, folder / f"{path.name[0]}_everyone_{take}.wav")


def imported(folder: Path, checkout: Path, corpus: Path) -> Instance:
    site = Instance(folder, checkout, SPEECHLAB_WORKERS="2")
    site.manage("import_corpus", corpus, "--study", "digits")
    return site


def grid_seconds(site: Instance, workers: int) -> float:
    """Time `evaluate` of the core grid, as a whole process."""
    grid = ("--features", *CORE.features, "--matchers", *CORE.matchers, "--protocol", CORE.protocol)
    environment = site.environment | {"SPEECHLAB_WORKERS": str(workers)}
    return whole_process(site.command("evaluate", "--study", "digits", *grid), environment)[0]


def cpu_set_off_by(site: Instance, code: str) -> float:
    """Return the processor seconds of the whole instance, from running the code until no job is left."""
    before = cpu_seconds(site.children())
    site.python(code)
    wait_for_jobs(site)
    return cpu_seconds(site.children()) - before


def rows(scratch: Path) -> Iterator[list[str]]:
    write_one_speaker(corpus := scratch / "corpus")
    with checkouts() as versions:
        for version, checkout in versions.items():
            site = imported(scratch / version, checkout, corpus)
            site.manage("shell", "--command", "Job.objects.filter(task__endswith='automatically').delete()")
            try:
                wait_for_jobs(site.start())  # the first screening, which also compiles the kernels
                grid, unasked = cpu_set_off_by(site, GRID), cpu_set_off_by(site, RELABEL)
            finally:
                site.stop()
            one, two = (
                grid_seconds(imported(scratch / f"{version}-{workers}", checkout, corpus), workers)
                for workers in (1, 2)
            )
            speed = [f"{one:.1f}", f"{two:.1f}", f"{one / two:.2f}×"]
            yield [version, *speed, f"{grid:.1f}", f"{unasked:.1f}", f"{unasked / grid:.0%}"]


if __name__ == "__main__":
    header = [
        "Version",
        "grid on one worker, s",
        "on two",
        "speed-up",
        "first grid, CPU s",
        "after a relabel",
        "share",
    ]
    with tempfile.TemporaryDirectory() as folder:
        print_table(header, rows(Path(folder)))
