"""Speakers by words, against the study's target."""

from collections import Counter, defaultdict
from urllib.parse import quote

from django.core.paginator import Page, Paginator
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from speechlab.corpus.access import study_view
from speechlab.corpus.models import Recording, Study
from speechlab.corpus.word_requests import open_requests

CELLS_PER_PAGE, FEWEST_ROWS = 600, 5


def target_of(study: Study) -> int:
    return study.takes * study.sittings


def count_takes(recordings: QuerySet[Recording]) -> dict[int, Counter[str]]:
    """Of each transcript, by speaker id."""
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for speaker, transcript, takes in recordings.values_list("speaker", "transcript").annotate(Count("pk")):
        counts[speaker][transcript] = takes
    return counts


@study_view()
def coverage(request: HttpRequest, study: Study) -> HttpResponse:
    labels, target = study.labels, target_of(study)
    counts = count_takes(study.recordings.accepted())
    names = dict(study.speakers.filter(merged_into=None).order_by("name").values_list("pk", "name"))
    missing = {pk: sum(max(target - counts[pk][label], 0) for label in labels) for pk in names}
    shown = [pk for pk in names if missing[pk] or "incomplete" not in request.GET]
    per_page = max(CELLS_PER_PAGE // max(len(labels), 1), FEWEST_ROWS)
    page: Page = Paginator(shown, per_page).get_page(request.GET.get("page"))
    asked, quoted = open_requests(list(page)), [quote(label) for label in labels]
    rows = [
        {
            "pk": pk,
            "name": names[pk],
            "cells": [(word, counts[pk][label]) for word, label in zip(quoted, labels, strict=True)],
            "strings": sum(takes for transcript, takes in counts[pk].items() if " " in transcript),
            "missing": missing[pk],
            "asked": sum(asked.get(pk, {}).values()),
        }
        for pk in page
    ]
    context = {
        "study": study,
        "target": target,
        "speakers": len(names),
        "complete": sum(not takes for takes in missing.values()),
        "missing": sum(missing.values()),
        "totals": [(label, sum(counts[pk][label] for pk in names)) for label in labels],
        "has_strings": bool(study.strings) or any(row["strings"] for row in rows),
        "page": page,
        "rows": rows,
    }
    return render(request, "curation/coverage.html", context)
