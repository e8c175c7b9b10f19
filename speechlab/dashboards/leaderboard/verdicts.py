"""Which system of a comparable group wins, in plain words."""

from collections.abc import Sequence

from recognizer.evaluation.comparison import OTHER_PEOPLE, THESE_SPEAKERS, Answer, why_unknown_for_others
from recognizer.evaluation.protocols import LeaveOneSpeakerOut
from recognizer.evaluation.ranking import Standing
from recognizer.evaluation.wording import counted, interval_text
from speechlab.experiments.models import Result


def answers(group: Sequence[Standing[Result]]) -> list[Answer]:
    """Say which is best on these speakers, and whether that is likely to hold for other people."""
    speakers = group[0].result.speakers_tested
    return [
        Answer(THESE_SPEAKERS, " ".join(_on_these_speakers(group, speakers))),
        Answer(OTHER_PEOPLE, " ".join(_for_other_people(group, speakers))),
    ]


def _on_these_speakers(group: Sequence[Standing[Result]], speakers: int) -> list[str]:
    leader, *others = group
    result = leader.result
    figures = (
        f"{counted(result.errors, 'error')} in {counted(result.words, 'word')} from "
        f"{counted(speakers, 'speaker')}, a word error rate (WER) of {result.wer:.2%}"
    )
    if level := [standing for standing in others if standing.best]:
        rivals = level[0].label if len(level) == 1 else f"{len(level)} other systems"
        sentences = [f"{leader.label} shares first place with {rivals}: {figures}."]
    else:
        sentences = [f"{leader.label} is best: {figures}." if others else f"{leader.label} makes {figures}."]
    if result.adapted:
        plain = result.unadapted and result.unadapted.wer
        without = "" if plain is None else f"; without that, its WER is {plain:.2%}"
        sentences.append(f"It adapts to each test speaker's other recordings{without}.")
    if beaten := [standing for standing in others if not (standing.best or standing.close)]:
        sentences.append(f"It is clearly better than {_some(beaten, others)}.")
    if close := [standing for standing in others if standing.close]:
        sentences.append(f"Its lead over {_some(close, others)} is small enough to be luck.")
    return sentences


def _for_other_people(group: Sequence[Standing[Result]], speakers: int) -> list[str]:
    leader, *others = group
    if unknown := why_unknown_for_others([leader.result], speakers):
        return [unknown]
    assert leader.result.interval
    strangers = isinstance(leader.result.protocol, LeaveOneSpeakerOut)
    who = (
        "Speakers whom it has never heard"
        if strangers
        else "People who first record their own takes like this"
    )
    expected = f"{who} can expect an average WER of {interval_text(leader.result.interval)}."
    behind = [standing for standing in others if not standing.best]
    holding = [standing for standing in behind if standing.evidence and standing.evidence.general]
    unsure = f"{counted(speakers, 'speaker')} are too few to tell"
    if not behind:
        return [expected]
    if not holding:
        return [f"Too early to say: {unsure} whether it would stay ahead.", expected]
    rest = f". For the rest, {unsure}" if len(holding) < len(behind) else ""
    return [f"It is likely to stay ahead of {_some(holding, others)}{rest}.", expected]


def _some(chosen: Sequence[Standing[Result]], others: Sequence[Standing[Result]]) -> str:
    if len(chosen) == 1:
        return chosen[0].label
    if len(chosen) == len(others) == 2:
        return "both other systems"
    share = "all" if len(chosen) == len(others) else f"{len(chosen)} of the"
    return f"{share} {len(others)} other systems"
