"""Where a study stands, from its words to a recogniser."""

from dataclasses import dataclass

from speechlab.corpus.models import Study


@dataclass(frozen=True)
class Step:
    title: str
    done: bool
    route: str
    """The page on which it is done, or nothing if the reader may not open that."""


def steps_of(study: Study, *, evaluated: bool) -> list[Step]:
    """Return the steps, or none once the last is done. An imported corpus needs no invitation."""
    if evaluated and study.recognisers.exclude(path="").exists():
        return []
    recorded = evaluated or study.recordings.exists()
    invited = recorded or study.invitations.exists()
    owner = study.can_manage
    return [
        Step("Words", bool(study.words), "studio:settings" if owner else ""),
        Step("Invitation", invited, "studio:invitations" if owner else ""),
        Step("Recordings", recorded, "curation:coverage"),
        Step("Results", evaluated, "dashboards:runs"),
        Step("Recogniser", False, "recognisers:use"),
    ]
