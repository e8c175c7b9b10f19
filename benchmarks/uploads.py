"""200 contributors each upload a take every two seconds for a minute, while an evaluation runs.

Name `default`, `production` (with a shared folder) or `s3` to run only that set-up.
Each is measured on the released commit and on this checkout. The load comes from this machine too.
"""

import sys
import time
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from http.client import HTTPConnection, HTTPException

import numpy as np
import psutil
import soxr

from benchmarks.harness import print_table, public_audio
from benchmarks.instances import SETUPS, checkouts, cpu_seconds, running
from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_wav
from tests.support.instance import Instance, wait_until
from tests.support.uploader import Uploader, enrol

CONTRIBUTORS, INTERVAL, TAKES = 200, 2.0, 30
DEVICE_RATE = 48_000
ORDINARY = {"SPEECHLAB_SETTLE_SECONDS": "5", "SPEECHLAB_WORKERS": "2"}
LONG_RUN = """
from speechlab.experiments.runs import Settings, start
settings = Settings(["ar16", "mfcc"], ["dtw"], "loso", noise=["white", "pink", "car"])
start(Study.objects.get(slug="arabic"), settings)
"""


@cache
def spoken(digit: int) -> bytes:
    """A second of real speech, as a browser sends it."""
    word = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"][digit]
    decoded = decode(min(public_audio("corpora", "arabic", word).iterdir()).read_bytes())
    return to_wav(soxr.resample(decoded.samples[0], decoded.rate, DEVICE_RATE), DEVICE_RATE)


def acknowledged(uploader: Uploader, connection: HTTPConnection, *take: object) -> bool:
    """Send a take over a connection that stays open between takes, as a browser's does."""
    try:
        with uploader.begin(*take, connection=connection).getresponse() as response:
            response.read()
            return response.status in (200, 201)
    except (OSError, HTTPException):
        connection.close()
        return False


def contribute(number: int, uploader: Uploader, start: float) -> list[tuple[str, float, int]]:
    """For each take: its id, the seconds from when it was spoken until it was stored, and the retries."""
    outcomes, connection = [], uploader.connect()
    for take in range(TAKES):
        due = start + (take + number / CONTRIBUTORS) * INTERVAL
        time.sleep(max(due - time.monotonic(), 0))
        noise = np.random.default_rng([number, take]).integers(-9, 9, 2000, dtype="<i2").tobytes()
        audio = spoken(take % 10)[: -len(noise)] + noise  # so that no two files are the same
        take_id, retries = uuid.uuid4(), 0
        while not acknowledged(uploader, connection, take_id, str(take % 10), audio):
            retries += 1
            time.sleep(1)
        outcomes.append((take_id.hex, time.monotonic() - due, retries))
    return outcomes


def measure(site: Instance) -> list[object]:
    site.manage("import_corpus", public_audio("corpora", "arabic"), "--study", "arabic")
    uploaders = enrol(site, CONTRIBUTORS)
    site.python(LONG_RUN)
    evaluating = "SELECT 1 FROM experiments_run WHERE status = 'running' AND NOT automatic"
    wait_until(lambda: site.query(evaluating))
    list(map(spoken, range(10)))
    own_niceness = psutil.Process(site.process.pid).nice()
    web = [child for child in site.children() if child.nice() == own_niceness]  # workers raise theirs
    before = cpu_seconds(web)
    with ThreadPoolExecutor(CONTRIBUTORS) as pool:
        starts = [time.monotonic() + 1] * CONTRIBUTORS
        ids, seconds, retries = zip(
            *(o for each in pool.map(contribute, range(CONTRIBUTORS), uploaders, starts) for o in each),
            strict=True,
        )
    ended, cpu = time.monotonic(), cpu_seconds(web) - before
    assert site.query(evaluating), "the evaluation ended before the uploads did"
    wait_until(lambda: not site.query("SELECT 1 FROM corpus_recording WHERE state = 'pending' LIMIT 1"), 600)
    backlog = time.monotonic() - ended
    rows = site.query(
        "SELECT client_id FROM corpus_recording WHERE client_id IS NOT NULL AND state = 'ready'"
    )
    lost = set(ids) - {uuid.UUID(str(take_id)).hex for (take_id,) in rows}
    percentiles = (f"{1000 * value:,.0f}" for value in np.percentile(seconds, [50, 95, 99, 100]))
    counts = [f"{len(rows):,} of {len(ids):,}", len(lost), sum(retries), f"{1000 * cpu / len(ids):.2f}"]
    return [*counts, *percentiles, f"{backlog:.0f}"]


def rows() -> Iterator[list[object]]:
    with checkouts() as versions:
        for setup in sys.argv[1:] or SETUPS:
            for version, checkout in versions.items():
                with running(setup, checkout, **ORDINARY) as (site, *_):
                    yield [setup, version, *measure(site)]
                    sys.stderr.writelines(
                        f"{line}\n" for line in site.output().splitlines() if " ERROR " in line
                    )


if __name__ == "__main__":
    counts = ["stored", "lost", "retries", "web CPU ms each"]
    latencies = ["median ms", "95% ms", "99% ms", "slowest ms"]
    print_table(["Set-up", "version", *counts, *latencies, "seconds until all were preprocessed"], rows())
