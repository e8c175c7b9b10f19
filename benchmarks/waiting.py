"""How long a small run takes on an idle instance, and behind a reduction study of the same study.

Name `default` or `production` to run only that set-up. Runs are started and followed through the API.
"""

import json
import sys
import time
from collections.abc import Iterator
from itertools import count
from statistics import median
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from benchmarks.harness import print_table, public_audio
from benchmarks.instances import checkouts, running
from tests.support.instance import ADMIN, Instance, wait_until

SMALL_RUN = {"features": ["mfcc"], "matchers": ["dtw"], "protocol": "loo", "noise": ["white"], "snr": [20]}
REDUCTION_STUDY = """
from recognizer.reduction.systems import ENDPOINTS, FEATURES
from speechlab.experiments.runs import Settings, start
settings = Settings(FEATURES, ("dtw",), "loso", ENDPOINTS, ("white", "babble"))
start(Study.objects.get(), settings, title="Reduction study")
"""
TRIES, SECONDS_BETWEEN_TRIES = 5, 4
GIVE_UP_SECONDS = 60
NO_AUTOMATIC_RUNS = {"SPEECHLAB_SETTLE_SECONDS": "36000"}


class Researcher:
    def __init__(self, site: Instance) -> None:
        site.create_admin()
        token = site.manage("create_token", ADMIN).stdout.strip()
        self.address = f"{site.url}/api/studies/fsdd/runs"
        self.headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self.seeds = count(1)

    def ask(self, address: str, body: object = None) -> Any:
        request = Request(address, json.dumps(body).encode() if body else None, self.headers)
        with build_opener(ProxyHandler({})).open(request) as response:
            return json.load(response)

    def time_small_run(self) -> float:
        """Return the seconds that it takes, or infinity. With a new seed it shares no earlier result."""
        start = time.monotonic()
        run = self.ask(self.address, SMALL_RUN | {"speakers": ["theo"], "seed": next(self.seeds)})
        while (status := self.ask(f"{self.address}/{run['id']}")["status"]) != "done":
            assert status != "failed", "the small run failed"
            if time.monotonic() - start > GIVE_UP_SECONDS:
                return float("inf")
            time.sleep(0.1)
        return time.monotonic() - start


def measure(site: Instance) -> list[object]:
    site.manage("import_corpus", public_audio("corpora", "fsdd"), "--study", "fsdd")
    researcher = Researcher(site)
    idle = median(
        [researcher.time_small_run() for _ in range(2 * TRIES)][TRIES:]
    )  # once both workers are warm
    site.python(REDUCTION_STUDY)
    under_way = "SELECT 1 FROM experiments_run WHERE status = 'running' AND title = 'Reduction study'"
    wait_until(lambda: site.query(under_way))
    behind = [researcher.time_small_run()]
    while len(behind) < TRIES and max(behind) < GIVE_UP_SECONDS:
        time.sleep(SECONDS_BETWEEN_TRIES)
        behind.append(researcher.time_small_run())
    assert site.query(under_way), "the reduction study ended before the small runs did"
    times = (
        f"{each:.1f}" if each < GIVE_UP_SECONDS else f"over {GIVE_UP_SECONDS}"
        for each in (median(behind), max(behind))
    )
    return [f"{idle:.1f}", *times, f"{3 * idle + 5:.1f}"]


def rows() -> Iterator[list[object]]:
    with checkouts() as versions:
        for setup in sys.argv[1:] or ["default", "production"]:
            for version, checkout in versions.items():
                with running(setup, checkout, **NO_AUTOMATIC_RUNS) as (site, *_):
                    yield [setup, version, *measure(site)]


if __name__ == "__main__":
    print_table(["Set-up", "version", "idle, s", "behind: median", "slowest", "3 × idle + 5"], rows())
