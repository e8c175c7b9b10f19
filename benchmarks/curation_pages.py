"""Times the curation pages on 100,000 recordings, and counts their queries.

The study repeats a few clips, so nearly every recording would be a duplicate. Here each gets a made-up
suspicion, which is the worst case for the queue.
"""

import random
import time

from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks.harness import best_time, print_table
from benchmarks.large_study import large_study, signed_in

# isort: split
from recognizer.suspects.reasons import DUPLICATE, UNLIKE, WORD
from speechlab.corpus.models import Study
from speechlab.curation.models import Suspicion

LIMIT_MS = 200


def suspect_everything(study: Study) -> None:
    chance, ids = random.Random(0), list(study.recordings.values_list("pk", flat=True))
    rows = (
        Suspicion(
            study=study,
            recording_id=pk,
            score=chance.random(),
            kinds=chance.choice([WORD, UNLIKE, DUPLICATE]),
            word="7",
            like_id=chance.choice(ids),
        )
        for pk in ids
    )
    if not study.suspicions.exists():
        Suspicion.objects.bulk_create(rows, batch_size=5000)


def main() -> None:
    study, client = large_study(), signed_in()
    suspect_everything(study)
    one = study.recordings.order_by("pk")[50_000]
    pages = [
        "recordings/",
        "recordings/?page=2000",
        f"recordings/?speaker={one.speaker_id}",
        "recordings/?word=7&status=unreviewed",
        "recordings/?flag=clipped",
        "recordings/?flag=another-word",
        "recordings/?since=2020-01-01",
        "recordings/?q=s0500",
        "review/",
        "review/?page=2000",
        "review/?word=7&flag=another-word",
        f"review/?speaker={one.speaker_id}",
        "review/?q=s0500",
        f"recordings/{one.pk}/?from=queue",
        f"recordings/{one.pk}/clip",
        "coverage/",
        f"coverage/{one.speaker_id}/",
        "recordings/bulk",
        "changes/",
    ]

    def measure(page: str) -> list[object]:
        url = f"/s/{study.slug}/{page}"
        with CaptureQueriesContext(connection) as queries:
            assert client.get(url).status_code == 200, url
        count = len(queries)
        wall, cpu = (
            1000 * best_time(lambda: client.get(url), clock=c) for c in (time.perf_counter, time.process_time)
        )
        return [page, count, f"{wall:.0f}", f"{cpu:.0f}", "yes" if wall < LIMIT_MS else "NO"]

    print(f"{study.recordings.count():,} recordings")
    print_table(["Page", "Queries", "ms", "CPU ms", f"Under {LIMIT_MS} ms"], map(measure, pages))


if __name__ == "__main__":
    main()
