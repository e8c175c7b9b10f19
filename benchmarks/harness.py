"""What the benchmarks share: where the public audio is, timing, and tables."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path


def public_audio(*parts: str) -> Path:
    path = Path(os.environ.get("SPEECHLAB_TEST_DATA", "")).joinpath(*parts).resolve()
    if not path.exists():
        sys.exit(f"Set SPEECHLAB_TEST_DATA to a folder that holds {'/'.join(parts)}.")
    return path


def best_time(
    work: Callable[[], object], *, repeats: int = 3, clock: Callable[[], float] = time.process_time
) -> float:
    """The fewest seconds that `work` takes. The default clock is CPU time, which suits one thread."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def seconds(work: Callable[[], object]) -> float:
    """The time that passes while `work` is done once."""
    return best_time(work, repeats=1, clock=time.perf_counter)


def best_in_turn(*timers: Callable[[], float], rounds: int = 5) -> list[float]:
    """The least that each timer gives. They take turns, so that a slow spell of the machine favours none."""
    return [min(times) for times in zip(*([timer() for timer in timers] for _ in range(rounds)), strict=True)]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print Markdown, a row at a time."""
    print("", *header, "", sep=" | ")
    print("", *["---"] * len(header), "", sep=" | ")
    for row in rows:
        print("", *row, "", sep=" | ", flush=True)


def whole_process(
    command: Sequence[object], environment: Mapping[str, str] = os.environ
) -> tuple[float, float]:
    """The seconds that a command takes, and the peak megabytes of its largest process."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), env=environment, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        if status:
            output.seek(0)
            sys.exit(output.read())
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
