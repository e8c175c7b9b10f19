"""Takes back an import: its recordings, and what it added to the study for their sake."""

from collections.abc import Iterable

from recognizer.errors import CorpusError
from speechlab.corpus import consent, erasure, events, files
from speechlab.corpus.models import Import, Release, Study


def undo(record: Import) -> None:
    """Delete the import's recordings, so that the same files may come again.

    Undoing the import that gave a study all its words leaves it with none, so the next one decides them.
    """
    with events.locked(record.study):
        study = Study.objects.get(pk=record.study_id)
        if release := holding_release(record):
            raise CorpusError(
                f"Release {release} holds recordings of this import, and a release never changes. "
                "Reject the recordings instead."
            )
        if record.recordings.exists():
            erasure.discard(study, record.recordings.all())
        others, added = study.imports.exclude(pk=record.pk), record.added
        if (credit := added.get("credit")) and not others.filter(added__credit=credit).exists():
            study.credit = "\n".join(line for line in study.credit.splitlines() if line != credit)
        if not study.recordings.exists():
            for field in ("language", "licence"):
                if getattr(study, field) == added.get(field):
                    setattr(study, field, "")
        study.save()
        still_used = drop_unheard_words(study, added.get("words", ()))
        if still_used and (heir := others.order_by("pk").last()):
            heir.added["words"] = [*heir.added.get("words", ()), *still_used]
            heir.save()
        study.imports.filter(pk=record.pk).delete()


def holding_release(record: Import) -> Release | None:
    """Return a release that stands in the way of undoing the import."""
    return record.study.releases.filter(items__recording__imported_with=record).first()


def drop_unheard_words(study: Study, labels: Iterable[str]) -> set[str]:
    """Remove those of these words that no recording has, and return the others."""
    if not (labels := set(labels)):
        return labels
    with events.locked(study):
        said = study.recordings.values_list("transcript", flat=True).distinct()
        heard = labels & {word for transcript in said for word in transcript.split(" ")}
        row = Study.objects.filter(pk=study.pk)
        row.update(words=[word for word in row.get().words if word["label"] not in labels - heard])
    return heard


def delete_if_unused(study: Study) -> bool:
    """Delete a study that was created for an import that brought nothing, unless someone has set it up.

    One that has recorded a refusal stays too, or the same files could come again without their table.
    """
    with events.locked(study):
        unused = Study.objects.filter(pk=study.pk, recordings=None, memberships=None, noises=None)
        if not (stored := unused.first()) or stored.words or consent.anyone_refused(stored):
            return False
        erasure.delete_files(folders=[files.study_path(study)])
        stored.delete()
    return True
