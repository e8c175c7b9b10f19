"""Which system of a comparable group wins, in plain words."""

from collections.abc import Sequence

from recognizer.evaluation.comparison import OTHER_PEOPLE, THESE_SPEAKERS, Answer
from recognizer.evaluation.wording import counted, interval_text
from speechlab.experiments.ranking import Entry
from speechlab.experiments.results import per_speaker

MOST_NAMED = 2


def answers(group: Sequence[Entry]) -> list[Answer]:
    """Say which is best on these speakers, and whether that is likely to hold for other people."""
    speakers = per_speaker(group[0].result).shape[1]
    return [
        Answer(THESE_SPEAKERS, " ".join(_on_these_speakers(group, speakers))),
        Answer(OTHER_PEOPLE, " ".join(_for_other_people(group, speakers))),
    ]


def _on_these_speakers(group: Sequence[Entry], speakers: int) -> list[str]:
    leader, *others = group
    result = leader.result
    figures = (
        f"{counted(result.errors, 'error')} in {counted(result.words, 'word')} from "
        f"{counted(speakers, 'speaker')}, a word error rate (WER) of {result.wer:.2%}"
    )
    if level := [entry for entry in others if entry.best]:
        rivals = level[0].label if len(level) == 1 else f"{len(level)} other systems"
        sentences = [f"{leader.label} shares first place with {rivals}: {figures}."]
    else:
        sentences = [f"{leader.label} is best: {figures}." if others else f"{leader.label} makes {figures}."]
    if result.uses_speaker:
        plain = leader.unadapted and leader.unadapted.wer
        without = "" if plain is None else f"; without that, its WER is {plain:.2%}"
        sentences.append(f"It adapts to each test speaker's other recordings{without}.")
    if beaten := [entry for entry in others if not (entry.best or entry.close)]:
        sentences.append(f"It is clearly better than {_some(beaten, others)}.")
    if close := [entry for entry in others if entry.close]:
        sentences.append(f"Its lead over {_some(close, others)} is small enough to be luck.")
    return sentences


def _for_other_people(group: Sequence[Entry], speakers: int) -> list[str]:
    leader, *others = group
    if speakers == 1 or not leader.wer:
        return ["Unknown: only one speaker was tested."]
    expected = f"Tested in the same way, its average WER is likely to be {interval_text(leader.wer)}."
    behind = [entry for entry in others if not entry.best]
    holding = [entry for entry in behind if entry.evidence and entry.evidence.general]
    unsure = f"it takes more than {counted(speakers, 'speaker')} to be sure"
    if not behind:
        return [expected]
    if not holding:
        return [f"Too early to say whether it would stay ahead: {unsure}.", expected]
    rest = f"; of the rest, {unsure}" if len(holding) < len(behind) else ""
    return [f"It is likely to stay ahead of {_some(holding, others)}{rest}.", expected]


def _some(chosen: Sequence[Entry], others: Sequence[Entry]) -> str:
    if len(chosen) <= MOST_NAMED:
        return " and ".join(entry.label for entry in chosen)
    share = "all" if len(chosen) == len(others) else f"{len(chosen)} of the"
    return f"{share} {len(others)} other systems"
