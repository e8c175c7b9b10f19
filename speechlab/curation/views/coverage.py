"""Speakers by words, against the study's target."""

from collections import Counter, defaultdict
from urllib.parse import quote

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.template.defaultfilters import pluralize
from django.views.decorators.http import require_POST

from speechlab.corpus import consent
from speechlab.corpus.access import study_view
from speechlab.corpus.models import Recording, Role, Study
from speechlab.corpus.word_requests import open_requests
from speechlab.curation.speakers import namesake_pairs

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
    lapsed = Counter(speaker.contributes for speaker in consent.lapsed(study))
    context = {
        "pairs": namesake_pairs(study),
        "lapsed_contributors": lapsed[True],
        "lapsed_imported": lapsed[False],
        "absent_refusers": consent.absent_refusers(study),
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


@require_POST
@study_view(Role.OWNER)
def confirm_licence(request: HttpRequest, study: Study) -> HttpResponse:
    if request.POST.get("licence") != study.licence:
        messages.error(request, "Nothing was confirmed: the licence changed after you opened the page.")
    else:
        count = consent.confirm_licence(study)
        messages.success(request, f"The licence is confirmed for {count:,} speaker{pluralize(count)}.")
    return redirect("curation:coverage", study.slug)
