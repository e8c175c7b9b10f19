"""Patterns that a corpus might follow, each with points for how well its parts suit their roles."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice, pairwise, product
from math import prod
from typing import NamedTuple

from recognizer.corpora.readers.clues import MOSTLY, Clues, Kind, is_filler
from recognizer.corpora.readers.path_parts import Cut, PathPart, cut_at_folders, cuts_at_separators, splits
from recognizer.corpora.readers.pattern import LETTER, MAX_TAKE_DIGITS

MAX_SPLITS = 6


class Points(NamedTuple):
    """What a part earns in each role, or None where it cannot have that role."""

    word: int | None
    speaker: int | None
    take: int | None
    ignored: int


POINTS = {
    Kind.KNOWN_WORDS: Points(6, -4, None, -6),
    Kind.ONE_KNOWN_WORD: Points(3, -1, None, -3),
    Kind.DIGITS: Points(4, -1, -1, -4),
    Kind.COUNTER: Points(0, 0, 0, -4),
    Kind.PADDED_COUNTER: Points(-2, 1, 0, -4),
    Kind.LETTERS: Points(0, 0, 0, -4),
    Kind.CODES: Points(-3, 2, -1, -4),
    Kind.SERIALS: Points(-4, -3, 0, 0),
    Kind.TEXT: Points(1, 1, None, -4),
    Kind.CONSTANT: Points(-1, 1, None, -2),
    Kind.FILLER: Points(None, None, None, 0),
    Kind.MARKED_WORD: Points(6, None, None, -6),
    Kind.MARKED_SPEAKER: Points(None, 4, None, -4),
    Kind.MARKED_TAKE: Points(None, None, 0, 0),
    Kind.MARKED_SITTING: Points(None, None, None, 0),
}
_FIGURES = (Kind.DIGITS, Kind.COUNTER)


class Proposal(NamedTuple):
    pattern: str
    points: float
    objection: str = ""
    """Why it must not be taken without asking, however far ahead it is."""


def propose(paths: Sequence[str], clues: Clues) -> list[Proposal]:
    """Return each pattern once, with the most points first."""
    cuts = cuts_at_separators(paths, clues)
    is_uniform = bool(cuts) and len(cuts[0].paths) >= MOSTLY * len(paths)
    found = list(_by_folders(cut_at_folders(paths, clues), is_uniform=is_uniform))
    for cut in cuts:
        for each in (cut, *islice(splits(cut), MAX_SPLITS)):
            found += (*_assignments(each), *_strings(each))
        for first, second in pairwise(cut.name):
            found += _joined(cut, first, second)
    best: dict[str, Proposal] = {}
    for proposal in sorted(found, key=lambda each: (-each.points, bool(each.objection))):
        best.setdefault(proposal.pattern, proposal)
    return list(best.values())


def _by_folders(cut: Cut, *, is_uniform: bool) -> Iterator[Proposal]:
    """Ignore the file names. That costs points if they have one form, or as far as text recurs in them."""
    *folders, name = cut.parts
    texts = [{*re.findall(rf"{LETTER}{{2,}}|\b\w{{6,}}", value.replace("_", " "))} for value in name.values]
    homes = defaultdict(set)
    for path, each in zip(cut.paths, texts, strict=True):
        for text in each:
            homes[text].add(path.rpartition("/")[0])
    labels = {text for text, where in homes.items() if len(where) > 1 and text.strip("abcdef")}
    recurring = sum(not all(map(is_filler, each & labels)) for each in texts) / len(texts)
    for proposal in _assignments(Cut(cut.paths, [*folders, replace(name, mark=Kind.FILLER)])):
        # Known words in the folders are beyond doubt. Anything else there may be speakers or takes.
        is_sure = (
            proposal.points >= (POINTS[Kind.KNOWN_WORDS].word or 0) and "{speaker}" not in proposal.pattern
        )
        may_hide_labels = is_uniform or (recurring > 0.5 and not is_sure)
        objection = "The file names may hold words or speakers" if may_hide_labels else ""
        cost = 4 if is_uniform else 2 * recurring
        yield Proposal(proposal.pattern, proposal.points - cost, proposal.objection or objection)


def _joined(cut: Cut, first: PathPart, second: PathPart) -> Iterator[Proposal]:
    """Two parts may be one name, as in `anne-marie` and `lab-01`, unless they vary apart as in `ann-loud`."""
    if {first.kind, second.kind} & {Kind.FILLER, Kind.SERIALS} or _can_be_take(first):
        return
    has_own_separator = sum(part.before == second.before for part in cut.name) == 1
    if _can_be_take(second) and (second is cut.parts[-1] or not has_own_separator):
        return
    is_one = len(set(zip(first.values, second.values, strict=True))) < len(first.counts) + len(second.counts)
    is_one &= max(POINTS[first.kind].word or 0, POINTS[second.kind].word or 0) <= 1
    joined, objection = cut.joining([first, second]), "Two parts of the names may be one, or may be two"
    for proposal in _assignments(joined, joined.parts[cut.parts.index(first)]):
        yield proposal if is_one else Proposal(proposal.pattern, proposal.points - 3, objection)


def _strings(cut: Cut) -> Iterator[Proposal]:
    """Neighbouring parts may be a string of words, as in `4_0_7`, and so may the characters of `40z7`."""

    def has_words(part: PathPart) -> bool:
        return bool(part.before) and all(map(part.clues.meaning, part.counts))

    for are_words, group in groupby(cut.name, has_words):
        run = list(group)
        for parts in (run, run[:-1]) if are_words else ():
            if len({part.before for part in parts[1:]}) == 1:
                words = {value for part in parts for value in part.counts}
                is_alike = all(len(part.counts) >= 0.6 * len(words) for part in parts)
                # Words, speakers and takes come in every combination, and the words of strings do not.
                is_sparse = 2 * len(cut.paths) < prod(len(part.counts) for part in cut.parts)
                points = 6 if is_alike and is_sparse and parts is run else is_alike + (parts is run) / 2
                joined = cut.joining(parts)
                string = joined.parts[cut.parts.index(parts[0])]
                yield from _assignments(joined, string, (f"words:{parts[1].before}", points))
    for part in cut.name:
        lengths = set(map(len, part.counts))
        if max(lengths) > 2 and all(re.fullmatch(r"[\dzo]+", value, re.I) for value in part.counts):
            is_tidigits = len(lengths) > 2 and cut.name[-1].kind is Kind.LETTERS
            points = 4 if is_tidigits else 1.5 if part.kind is Kind.TEXT or len(lengths) > 3 else -1
            yield from _assignments(cut, part, ("words", points))


def _assignments(
    cut: Cut, needed: PathPart | None = None, string: tuple[str, float] | None = None
) -> Iterator[Proposal]:
    """Try each part as the word, with each other or none as the speaker.

    The part `needed` must be one of the two. `string` makes it the words, and gives their field and points.
    """
    echoes = _echoes(cut)
    parts = [part for part in cut.parts if part not in echoes]
    words = [needed] if needed and string else [p for p in parts if POINTS[p.kind].word is not None]
    speakers = [part for part in parts if POINTS[part.kind].speaker is not None]
    for word, speaker in product(words, [None, *speakers]):
        if word is speaker or (needed and needed not in (word, speaker)):
            continue
        rest = [part for part in parts if part not in (word, speaker)]
        take = _take(rest)
        for_word = string[1] if string else _word_points(cut, word, speaker, echoes)
        for_speaker = _speaker_points(cut, speaker, echoes) if speaker else 0
        labels = [word, *filter(None, [speaker])]
        losses = {part: _loss(cut, part, labels) for part in rest if part is not take}
        points = (
            for_word + for_speaker + sum(losses.values()) + (_take_points(cut, take, labels) if take else 0)
        )
        objection = ""
        if for_word < 2 and (for_word < 1 or for_speaker < 2):
            objection = "No part of the paths holds known words, or words that numbered speakers share"
        elif word.kind is Kind.DIGITS and for_word == 2 and len(cut.name) > 1:
            objection = "The number that ends each name could be the word or the take"
        elif loose := [part for part, loss in losses.items() if loss]:
            objection = f"It is not clear what the part {loose[0].values[0]!r} stands for"
        sitting = next((part for part in rest if part.kind is Kind.MARKED_SITTING), None)
        roles = {speaker: "speaker", take: "take", sitting: "sitting", word: string[0] if string else "word"}
        for folder, part in echoes.items():
            if part in roles and not {*map(str.casefold, folder.counts)}.isdisjoint(
                map(str.casefold, part.counts)
            ):
                roles[folder] = roles[part]
        text = pattern_of(cut, roles)
        yield Proposal(text, points, objection)
        if take and all(label.is_folder for label in labels) and not take.is_folder:
            yield Proposal(
                pattern_of(cut, {p: roles[p] for p in roles if p is not take}), points - 0.1, objection
            )
        for role in ("word", "speaker"):
            if needed and roles[needed] == role:
                yield Proposal(text.replace(f"{{{role}}}", f"{{{role}+}}", 1), points, objection)


def _word_points(cut: Cut, word: PathPart, speaker: PathPart | None, echoes: dict) -> int:
    points, name = POINTS[word.kind].word or 0, cut.name
    if word.kind in _FIGURES and [word, speaker] == name[:2] and name[1].kind is not Kind.DIGITS:
        # FSDD's order is the convention for digits, but speakers are numbered from 1 too.
        in_folders = name[1] in echoes.values() and name[1].kind is Kind.TEXT and word.kind is Kind.COUNTER
        is_fsdd = [part.before for part in name] in (["/", "_"], ["/", "_", "_"]) and not in_folders
        return points + 2 * is_fsdd
    if word.kind is Kind.COUNTER and name[-2:-1] == [word] and name[-1].kind is Kind.LETTERS:
        return points + 2  # The letter is the take, so this is no take.
    if word.is_folder and word.kind is Kind.CONSTANT:
        return points - 3
    is_last_digits = [part for part in name if part.kind is Kind.DIGITS] == [word] == name[-1:]
    if is_last_digits and not (word.shape or word in echoes.values()):
        return points - 2  # Ten takes look like ten digits.
    has_own_folder = word.is_folder or word in echoes.values()
    if has_own_folder and not speaker and ("0" in word.counts or _is_plain_text(word)):
        return max(points, 3)
    return points


def _is_plain_text(part: PathPart) -> bool:
    return part.kind is Kind.TEXT and not all(re.search(r"\d", value) for value in part.counts)


def _speaker_points(cut: Cut, speaker: PathPart, echoes: dict) -> int:
    points = POINTS[speaker.kind].speaker or 0
    if speaker in echoes.values():
        return points
    if speaker.is_folder and len(speaker.counts) == 1:
        return points - 3
    return points - 2 * (
        speaker is cut.parts[-1] and _can_be_take(speaker) and not _needs_no_take(cut, speaker)
    )


def _needs_no_take(cut: Cut, part: PathPart) -> bool:
    """Return whether something other than `part` tells the takes of one word and speaker apart."""
    others = {other.kind for other in cut.parts if other is not part}
    return len(part.counts) > 1 and bool(others & {Kind.SERIALS, Kind.MARKED_TAKE})


def _can_be_take(part: PathPart) -> bool:
    is_number = part.prefix == "" and len(part.values[0]) <= MAX_TAKE_DIGITS
    return POINTS[part.kind].take is not None and (is_number or part.kind in (Kind.MARKED_TAKE, Kind.LETTERS))


def _take(parts: list[PathPart]) -> PathPart | None:
    """Return the part that is marked as the take, or else the last that could be one."""
    possible = [part for part in reversed(parts) if _can_be_take(part)]
    return min(possible, key=lambda p: (p.kind is not Kind.MARKED_TAKE, p.kind is Kind.SERIALS), default=None)


def _take_points(cut: Cut, take: PathPart, labels: list[PathPart]) -> float:
    """A take usually comes last. A little extra prefers it to ignoring the same part."""
    if take.kind in (Kind.MARKED_TAKE, Kind.SERIALS):
        return 0.1
    later = sum(cut.parts.index(part) > cut.parts.index(take) for part in labels)
    return (POINTS[take.kind].take or 0) - later - 2 * (take.is_folder or _needs_no_take(cut, take)) + 0.1


def _loss(cut: Cut, part: PathPart, labels: list[PathPart]) -> int:
    """Return the points lost by ignoring `part`, which are none where it tells nothing more."""
    if len(part.counts) == 1 and part.kind not in (Kind.ONE_KNOWN_WORD, Kind.MARKED_WORD):
        is_text = not part.is_folder and part.before and part.values[0][1:].isalpha()
        return POINTS[part.kind].ignored if is_text else 0
    is_wordlike = (POINTS[part.kind].word or 0) > 1
    if is_wordlike and part.is_folder:
        return POINTS[part.kind].ignored
    for label in labels[:1] if is_wordlike else labels:
        is_apart = (part.is_folder or label.is_folder) and len(part.counts) > 1
        if is_apart and len(label.counts) < len(cut.paths) and part.follows_from(label):
            return 0
    # Where the names have both labels and none occurs twice, the folders only hold the files.
    only_holds = part.is_folder and sum(not label.is_folder for label in labels) == 2
    return 0 if only_holds and cut.has_unique_names else POINTS[part.kind].ignored


def _echoes(cut: Cut) -> dict[PathPart, PathPart]:
    """Return the folders that say the same as a part of the names, each with that part."""

    def agree(folder: PathPart, part: PathPart) -> bool:
        if len(part.counts) > 2 * len(folder.counts) + 10:
            return False
        keys = {value: part.clues.key(value) for value in (*folder.counts, *part.counts)}
        same = [
            one for one, other in zip(folder.values, part.values, strict=True) if keys[one] == keys[other]
        ]
        needed = 0.9 if folder.values[0].isdecimal() else 0.6  # Numbers agree by chance more often.
        return len(set(same)) >= 0.9 * len(folder.counts) and len(same) >= needed * len(cut.paths)

    pairs = product([part for part in cut.parts if part.is_folder], reversed(cut.name))
    return {folder: part for folder, part in pairs if agree(folder, part)}


def pattern_of(cut: Cut, roles: dict[PathPart | None, str]) -> str:
    """Return the shortest pattern that gives the parts these roles."""
    pieces = [part.before + _field(part, roles.get(part, "")) for part in cut.parts] + [cut.ending]
    if not any(part in roles for part in cut.name):
        pieces[-len(cut.name) - 1 :] = ["/{}"]
    first = next(index for index, part in enumerate(cut.parts) if part in roles or not part.is_folder)
    return "".join(pieces[first:])[1:]


def _field(part: PathPart, role: str) -> str:
    if not role and not part.is_folder and not part.shape:
        if len(part.counts) == 1 and part.values[0].isalpha() and not part.before.endswith("."):
            return part.values[0]
        return part.wildcard
    shape = "letter" if role == "take" and part.kind is Kind.LETTERS else part.shape
    if (role, shape) == ("take", "digits") or role.startswith("words"):
        shape = ""
    elif shape == "known" and role != "word":
        shape = "letters"
    # `take3` is take 3 and `digit7` the word 7, but `speaker1` and `word1` are names.
    prefix = part.prefix or ""
    is_dropped = role == "take" or (role == "word" and prefix.startswith(("digit", "number")))
    return f"{prefix * is_dropped}{{{role}{':' * bool(shape)}{shape}}}"
