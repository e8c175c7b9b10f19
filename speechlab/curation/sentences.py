"""Suspicions and changes in plain words."""

from django.template.defaultfilters import pluralize

from recognizer.quantities import RATE
from recognizer.suspects.reasons import DUPLICATE, HEARD_NONE, HEARD_WORD, SPEAKER, UNLIKE, WORD
from speechlab.corpus.models import Recording
from speechlab.curation.models import Change

KINDS = {
    HEARD_WORD: "Listeners heard another word",
    HEARD_NONE: "Listeners heard none of the words",
    WORD: "Another word",
    SPEAKER: "Another speaker",
    UNLIKE: "Unlike the other takes",
    DUPLICATE: "Duplicate",
    "several-words": "More than one word",
    "cut-off": "Cut off",
    "clipped": "Clipped",
    "noisy": "Noisy",
    "quiet": "Too quiet",
    "narrow-band": "Narrow-band microphone",
}
"""The name of each reason, as a filter and as a reason for rejecting."""


def isolated(text: object) -> str:
    """Users' text, kept from reordering the sentence around it if it runs right to left."""
    return str(text) if str(text).isascii() else f"\u2068{text}\u2069"


def kinds_of(recording: Recording) -> list[str]:
    """Worst first. A doubt that a curator's edit has answered is left out before it is worked out again."""
    suspicion = getattr(recording, "suspicion", None)
    kinds = dict.fromkeys([*(suspicion.kinds.split() if suspicion else ()), *recording.flag_list])
    if suspicion and suspicion.word == recording.transcript:
        kinds.pop(WORD, None)
        kinds.pop(HEARD_WORD, None)
    if len(recording.words) > 1:
        kinds.pop("several-words", None)
    return [kind for kind in kinds if kind in KINDS]


def suggestion_for(recording: Recording) -> str:
    return recording.suspicion.word if {WORD, HEARD_WORD} & set(kinds_of(recording)) else ""


def reasons_of(recording: Recording) -> list[str]:
    return [_sentence(kind, recording) for kind in kinds_of(recording)]


def _sentence(kind: str, recording: Recording) -> str:
    if kind == WORD:
        return f"Probably another word: it sounds like “{isolated(recording.suspicion.word)}”"
    if kind == HEARD_WORD:
        return f"Most of those who listened blind heard “{isolated(recording.suspicion.word)}”"
    if kind == DUPLICATE and (other := recording.suspicion.like):
        exact = other.fingerprint == recording.fingerprint
        whose = "" if other.speaker_id == recording.speaker_id else f" by {isolated(other.speaker)}"
        gone = ", which is rejected" if other.status == Recording.Status.REJECTED else ""
        take = f"“{isolated(other.transcript)}”, take {other.take}"
        return f"{'Duplicate' if exact else 'Near-duplicate'} of {take}{whose}{gone}"
    return {
        SPEAKER: "Probably another speaker: someone else's take is nearer than any of their own",
        UNLIKE: "Unlike this speaker's other takes of the word",
        "several-words": "More than one word: there is a pause with speech on both sides",
        "cut-off": "Cut off: the speech runs into the start or the end",
        "clipped": "Clipped: too loud for the microphone",
        "noisy": f"Noisy: the speech is {recording.snr or 0:.0f} dB above the background",
        "narrow-band": f"Narrow-band microphone: little sound above {recording.bandwidth or 0:,.0f} Hz",
    }.get(kind, KINDS[kind])


def describe(change: Change, count: int = 1, before: dict | None = None) -> str:
    """`before` is what the recording held, if there is only one."""
    values, what = change.values, "" if count == 1 else f" {count:,} recording{pluralize(count)}"
    match change.action:
        case Change.Action.MERGE:
            return f"Merged {isolated(change.speaker)} into {isolated(change.target)}"
        case Change.Action.MOVE:
            return f"Moved{what} to {isolated(change.target)}"
        case Change.Action.SPEAKER if values.keys() == {"name"}:
            return f"Renamed {isolated(change.before['name'])} to {isolated(values['name'])}"
        case Change.Action.ACCEPT:
            return f"Accepted{what}"
        case Change.Action.REJECT:
            return f"Rejected{what}: {isolated(values['reject_reason'])}"
        case Change.Action.REOPEN:
            return f"Marked{what} as unreviewed"
        case Change.Action.RELABEL:
            old = f" from “{isolated(before['transcript'])}”" if before else ""
            return f"Relabelled{what}{old} to “{isolated(values['transcript'])}”"
        case Change.Action.CROP if values["crop_end"]:
            return f"Cropped to {values['crop_start'] / RATE:.2f}–{values['crop_end'] / RATE:.2f} s"
        case Change.Action.CROP:
            return "Went back to the automatic endpoints"
    fields = ", ".join(field.replace("_", " ") for field in sorted(values))
    return f"Edited {fields}" + (f" of {isolated(change.speaker)}" if change.speaker_id else "")
