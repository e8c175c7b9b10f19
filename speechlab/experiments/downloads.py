"""What leaves the site with a voice in it. It takes a curator, and the speaker's consent to release."""

from base64 import b64encode
from dataclasses import dataclass
from itertools import islice

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse

from recognizer.audio.telephone import to_wav
from recognizer.data.scoring import Prediction
from recognizer.quantities import RATE
from speechlab.common.attachments import attachment
from speechlab.corpus import files, publication
from speechlab.corpus.models import Recording, Speaker
from speechlab.experiments import live
from speechlab.experiments.models import Result

MOST_ERRORS_HEARD = 100
LONGEST_HEARD = 30 * RATE


@dataclass(frozen=True)
class HeardError:
    prediction: Prediction
    test: str
    """A WAV file as a data URL."""
    template: str | None


def template_set_file(speaker: Speaker) -> HttpResponse:
    speaker = speaker.merged_into or speaker
    if not speaker.consent_release or publication.withheld(speaker.recordings.accepted()).exists():
        raise PermissionDenied(
            f"{speaker} has not agreed to release, and a template set is made from their voice."
        )
    data = live.template_set(speaker).to_bytes()
    return attachment(f"templates-{speaker.pseudonym}.npz", data, "application/octet-stream")


def heard_errors(result: Result) -> list[HeardError]:
    """Return the first errors whose audio may leave, each with its winning template if that may too.

    A rejected recording stays behind, since it may have been rejected for what can be heard in it.
    """
    study = result.run.study
    allowed = publication.publishable(
        publication.analysable(study.recordings.filter(length__lte=LONGEST_HEARD))
    )

    def audio(pk: str | None) -> str | None:
        if not (recording := allowed.exclude(status=Recording.Status.REJECTED).filter(pk=pk or 0).first()):
            return None
        wav = to_wav(files.read_telephone(study, recording.fingerprint))
        return f"data:audio/wav;base64,{b64encode(wav).decode()}"

    scores = result.scores.filter(errors__gt=0, speaker__consent_release=True).order_by("name")
    wrong = (p for score in scores.iterator(20) for p in score.read() if p.recording in score.mistakes)
    heard = (HeardError(p, test, audio(p.template)) for p in wrong if (test := audio(p.recording)))
    return list(islice(heard, MOST_ERRORS_HEARD))
