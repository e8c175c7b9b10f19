"""What a dataset card says of how the takes were prompted and checked."""

from django.db.models import Count, F, Q, QuerySet

from speechlab.corpus.models import Recording, Release, Study

_PROMPTS = {"text": "written text", "picture": "a picture", "speech": "a spoken prompt"}


def provenance(study: Study, release: Release | None, rows: QuerySet) -> list[str]:
    """Return paragraphs about `rows`, which are the exported recordings or the items of `release`."""
    via = "recording__" if release else ""

    def counted(field: str, value: object, *, negated: bool = False) -> Count:
        matching = Q(**{via + field: value})
        return Count("pk", filter=~matching if negated else matching)

    counts = rows.aggregate(
        total=Count("pk"),
        browser=counted("client_id__isnull", False),
        flagged=counted("flags", "", negated=True),
        relabelled=counted("original_transcript", F("transcript"), negated=True),
        cropped=Count("crop_end"),
        redone=counted("collected", False),
        **{way: counted("prompted_by__contains", way) for way in _PROMPTS},
    )
    paragraphs = []
    if counts["browser"]:
        ways = "; ".join(f"{name}: {counts[way]:,}" for way, name in _PROMPTS.items() if counts[way])
        paragraphs.append(
            f"Takes recorded in a browser, with words prompted in shuffled rounds: {counts['browser']:,}."
            + (f" Takes prompted by {ways}." if ways else "")
        )
        if study.instructions:
            paragraphs.append(f"The study's instructions read: {study.instructions}")
    if imported := counts["total"] - counts["browser"]:
        paragraphs.append(f"Takes imported from files, whose prompts are not known: {imported:,}.")
    paragraphs.append(
        "Every take was checked automatically for faults such as clipping, noise and a low level. Takes that "
        f"were flagged and kept: {counts['flagged']:,}. Curators relabelled {counts['relabelled']:,} and "
        f"cropped {counts['cropped']:,}, and rejected {_rejected(study, release):,} others."
    )
    if counts["redone"]:
        paragraphs.append(
            "Takes that were recorded again after a recogniser's feedback, which makes the dataset easier "
            f"than fresh speech: {counts['redone']:,}."
        )
    return paragraphs


def _rejected(study: Study, release: Release | None) -> int:
    rejected = study.recordings.filter(status=Recording.Status.REJECTED)
    if release:
        rejected = rejected.filter(created__lte=release.created).exclude(release_items__release=release)
    return rejected.count()
