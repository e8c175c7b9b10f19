"""Finds a study's runs, and the names that their speakers go by."""

from django.db.models import QuerySet

from speechlab.corpus.models import Study
from speechlab.corpus.publication import public_names
from speechlab.experiments.models import Run


def listed_runs(study: Study) -> QuerySet[Run]:
    """Return the study's runs, newest first, without those that repeat another on uncurated data."""
    return study.runs.filter(uncurated_of=None).select_related("uncurated", "release").order_by("-pk")


def speaker_names(run: Run, *, public: bool = False) -> dict[int, str]:
    """Return the speakers' names by id, as they were when the run was frozen.

    With `public` they are for a file that leaves the site, so whoever refused release has a pseudonym.
    """
    frozen = dict(run.snapshots.values_list("speaker", "name"))
    if not public:
        return frozen
    return {pk: name for pk, name in public_names(run.study).items() if pk in frozen}


def public_renaming(run: Run) -> dict[str, str]:
    """Map each name that the run froze to the one that a file may give."""
    public = speaker_names(run, public=True)
    return {name: public[pk] for pk, name in speaker_names(run).items()}
