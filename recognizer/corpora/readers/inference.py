"""Which pattern a corpus follows: read with each proposal, rank them, and ask unless one stands out."""

import random
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import inf
from typing import NamedTuple

from recognizer.corpora.readers.clues import MOSTLY, PART, Clues, Kind, is_filler
from recognizer.corpora.readers.copies import originals
from recognizer.corpora.readers.listing import Offer, UnclearLayoutError, looks_like_audio
from recognizer.corpora.readers.matching import MIN_LONE_SPEAKERS, Reading, implausibility, read_paths
from recognizer.corpora.readers.path_parts import PathPart, cuts_at_separators, dependence
from recognizer.corpora.readers.proposals import pattern_of, propose
from recognizer.errors import CorpusError
from recognizer.quantities import Words

MAX_SAMPLE = 3000
MAX_READINGS = 16
MAX_OFFERS = 5
ALL_FILES, UNSHARED_WORDS = 12, 5
"""The points lost by a reading that explains no file, and by one whose speakers share no word."""
LEAD = 1.5
"""The points by which a reading must beat every rival to be taken without asking."""


class _Ranked(NamedTuple):
    score: float
    reading: Reading
    objection: str


def infer_pattern(paths: Sequence[str], clues: Clues, title: str = "") -> Reading:
    """Read `paths` by the pattern that is clearly the best, or raise `UnclearLayoutError` with offers.

    `title` is the corpus's folder, which is the word if one word's folder is imported alone.
    """
    names = originals(paths, clues)
    ranked = _rank(names, clues)
    if cause := _cause_to_ask(ranked):
        if not title.isdecimal() and clues.meaning(title) and not any("/" in path for path in paths):
            inside = {path: f"{title}/{name}" for path, name in names.items()}
            if not _cause_to_ask(again := _rank(inside, clues)):
                return _noted(_believed(again[0].reading.pattern.text, inside, clues), clues)
        example = next(filter(looks_like_audio, paths), paths[0])
        cause = f"The layout is not clear from paths such as {example!r}. {cause}."
        raise UnclearLayoutError(cause, _offers(names, clues))
    return _noted(_believed(ranked[0].reading.pattern.text, names, clues), clues)


def apply_pattern(
    text: str, paths: Sequence[str], clues: Clues, title: str = "", said: Mapping[str, Sequence[Words]] = {}
) -> Reading:
    """Read `paths` by a pattern that a person gave. `said` has their transcripts if the pattern has none."""
    names = originals(paths, clues)
    reading = read_paths(text, names, clues)
    if not reading.fields and title:  # The corpus's own folder may be the word or the speaker.
        reading = read_paths(text, {path: f"{title}/{name}" for path, name in names.items()}, clues)
    if not reading.fields:
        example = next(filter(looks_like_audio, paths), paths[0])
        cause = f"No file fits the pattern {text!r}. One of the paths is {example!r}."
        raise UnclearLayoutError(cause, [] if said else _offers(names, clues))
    if problem := implausibility(reading, clues, said):
        cause = f"With the pattern {text!r}, {problem}."
        raise UnclearLayoutError(cause, [] if said else _offers(names, clues))
    ranked = [] if said else _rank(names, clues)
    if not _cause_to_ask(ranked) and _differ(reading, ranked[0].reading):
        reading.notes.append(f"Check the pattern, since the paths suggest {ranked[0].reading.offer()}.")
    return reading


def infer_speakers(said: Mapping[str, Sequence[Words]], clues: Clues) -> Reading | None:
    """Return the speakers of files whose transcripts are known, if a part of their paths clearly names them.

    Raise `UnclearLayoutError` if long recordings each have a name of their own, which may be a speaker's.
    """
    names = originals(list(said), clues)
    sample = sample_of(list(names))
    for cut in cuts_at_separators(sample, clues)[:1]:
        if len(cut.paths) < 0.9 * len(sample):
            continue
        transcripts = [said[path] for path in cut.paths]
        possible = [part for part in cut.parts if _may_be_speakers(part, transcripts)]
        shared = [part for part in possible if len(part.counts) < len(cut.paths) or part.is_folder]
        clear = [part for part in possible if part.kind is Kind.MARKED_SPEAKER] or [
            part for part in shared if part.is_folder or not re.search(r"\d", part.values[0])
        ]
        is_fsdd = [part.before for part in cut.name] == ["/", "_", "_"] and cut.name[0].values[0].isdecimal()
        clear = clear or [part for part in cut.name[1:2] if is_fsdd and part.kind is Kind.CONSTANT]
        # Of a folder and a name that say the same, or of a region and its speakers, the finer counts.
        finest = max(clear, key=lambda part: len(part.counts), default=None)
        if finest and all(part.follows_from(finest) for part in clear):
            return read_paths(pattern_of(cut, {finest: "speaker"}), names, clues)
        if possible and any(len(set(each)) > 1 for each in transcripts):
            texts = [pattern_of(cut, {part: "speaker"}) for part in possible]
            raise _long_recordings(texts, names, said, clues)
    if 1 < len(sample) == sum(len(set(said[path])) > 1 for path in sample):  # The names have several forms.
        whole = Counter(PART.findall(path.rpartition("/")[2])[0] for path in sample if PART.search(path))
        if clues.kind(whole) is Kind.TEXT:
            raise _long_recordings(["{speaker}"], names, said, clues)
    return None


def _may_be_speakers(part: PathPart, transcripts: Sequence[Sequence[Words]]) -> bool:
    kinds = [Kind.MARKED_SPEAKER, Kind.TEXT, Kind.CODES]
    if part.is_folder:
        kinds += [Kind.COUNTER, Kind.PADDED_COUNTER, Kind.DIGITS, Kind.LETTERS]
    if part.is_folder or any(len(each) > 1 for each in transcripts):
        kinds.append(Kind.SERIALS)
    said: dict[str, set[Words]] = defaultdict(set)
    for value, each in zip(part.values, transcripts, strict=True):
        said[value].update(each)
    several = sum(count for value, count in part.counts.items() if len(said[value]) > 1)
    is_marked = part.kind is Kind.MARKED_SPEAKER and len(part.counts) < len(part.values)
    return is_marked or (part.kind in kinds and len(part.counts) > 1 and 4 * several >= len(part.values))


def _long_recordings(
    texts: list[str], names: dict[str, str], said: Mapping[str, Sequence[Words]], clues: Clues
) -> UnclearLayoutError:
    words = Counter(word for each in said.values() for transcript in each for word in transcript)
    offers = [read_paths(text, names, clues).offer() for text in [*texts[: MAX_OFFERS - 1], "{}"]]
    return UnclearLayoutError(
        f"Long recordings such as {next(iter(names))!r} may be named after their speakers.",
        [offer._replace(word_count=len(words), words=tuple(words)[:MAX_OFFERS]) for offer in offers],
    )


def sample_of(paths: Sequence[str]) -> list[str]:
    """Return the paths of audio files, or `MAX_SAMPLE` of them that are the same each time."""
    paths = list(filter(looks_like_audio, paths)) or list(paths)
    return sorted(random.Random(0).sample(paths, MAX_SAMPLE)) if len(paths) > MAX_SAMPLE else paths


def _rank(names: dict[str, str], clues: Clues, within: float = LEAD) -> list[_Ranked]:
    """Return readings of a sample of the paths, best first: all those `within` some points of the best."""
    sample = {names[path]: names[path] for path in sample_of(list(names))}
    ranked: list[_Ranked] = []
    for text, points, objection in propose(list(sample), clues)[:MAX_READINGS]:
        if any(each.score - points >= within for each in ranked):
            break  # A reading can only lose points, and later proposals have fewer.
        with suppress(CorpusError):  # It may be too long, or have braces from the names.
            reading = _believed(text, sample, clues)
            if not reading.fields:
                continue
            speakers = Counter(reading.values("speaker"))
            explained = sum(count for name, count in speakers.items() if not is_filler(name))
            # A handful of files cannot show whether speakers share words.
            is_large_enough = len(sample) >= MIN_LONE_SPEAKERS
            unshared = dependence(reading.values("word"), reading.values("speaker")) if is_large_enough else 0
            # In a sample of a large corpus, a real speaker may well have one file.
            problem = implausibility(reading, clues) if len(names) <= MAX_SAMPLE else ""
            score = points - ALL_FILES * (1 - explained / len(sample)) - UNSHARED_WORDS * unshared**2
            lone = sum(count == 1 for count in speakers.values())
            if 2 * (fitting := len(reading.fields)) <= len(sample):
                objection = f"The best pattern explains only {fitting:,} of the {len(sample):,} files"
            elif len(names) <= MAX_SAMPLE and lone >= max(MIN_LONE_SPEAKERS, 2 / 3 * len(speakers)):
                objection = "Most speakers would have one file, so their names may be the files' own ids"
            ranked.append(_Ranked(score - ALL_FILES * bool(problem), reading, problem or objection))
    return sorted(ranked, key=lambda each: -each.score)


def _cause_to_ask(ranked: list[_Ranked]) -> str:
    if not ranked:
        return "No part of the paths looks like a word"
    best, *others = ranked
    for other in others:
        reads_more = len(other.reading.fields) > len(best.reading.fields)
        names_more = "speaker" in other.reading.pattern.fields - best.reading.pattern.fields
        lacks_speakers = "speaker" in best.reading.pattern.fields - other.reading.pattern.fields
        is_rival = names_more or (reads_more and lacks_speakers) or _differ(best.reading, other.reading)
        if is_rival and best.score - other.score < LEAD:
            return best.objection or "They can be read in more than one way"
    return best.objection


def _differ(one: Reading, other: Reading) -> bool:
    """Return whether the two give some file different words or different speakers."""
    roles = one.pattern.fields & other.pattern.fields & {"word", "speaker"}
    both = one.fields.keys() & other.fields.keys()
    return any(one.fields[path][role] != other.fields[path][role] for path in both for role in roles)


def _offers(names: dict[str, str], clues: Clues) -> list[Offer]:
    """Return the best patterns that read the files differently, if they pass the check."""
    offers: dict[tuple, Offer] = {}
    for each in _rank(names, clues, within=inf):
        key = tuple(zip(*map(each.reading.values, ("word", "speaker")), strict=True))
        if key not in offers and len(offers) < MAX_OFFERS:
            reading = read_paths(each.reading.pattern.text, names, clues)
            if reading.fields and not implausibility(reading, clues):
                offers[key] = reading.offer()
    return list(offers.values())


def _believed(text: str, names: dict[str, str], clues: Clues) -> Reading:
    """Read by a pattern that nobody vouches for, so that each path must bear the others out."""
    reading = read_paths(text, names, clues)
    shorter = re.sub(r"[-_ .]\{take\}$", "", text)
    if shorter != text and "speaker" in reading.pattern.fields:  # `7_theo` among names like `7_theo_0`
        words, speakers = set(reading.values("word")), set(reading.values("speaker"))
        rest = {path: name for path, name in names.items() if path not in reading.fields}
        for path, found in read_paths(shorter, rest, clues).fields.items():
            if found["word"] in words and found["speaker"] in speakers:
                reading.fields[path] = found
    if reading.fields:
        _doubt_strangers(reading, names, clues)
        _doubt_misfiled(reading, names, clues)
    return reading


def _doubt_strangers(reading: Reading, names: dict[str, str], clues: Clues) -> None:
    """No new name comes from a path unlike the others, or from adding to a name, as `ann_noisy` does."""
    [(depth, _)] = Counter(names[path].count("/") for path in reading.fields).most_common(1)
    odd = {path for path in reading.fields if names[path].count("/") != depth or not looks_like_audio(path)}
    doubts = {}
    for role in sorted(reading.pattern.fields & {"word", "speaker"}):
        if role == "word" and reading.pattern.word_separator is not None:
            continue
        is_folder = f"{{{role}" in reading.pattern.text.rpartition("/")[0]
        usual = {found[role] for path, found in reading.fields.items() if path not in odd}
        longer = {name for name in usual if not is_folder and not usual.isdisjoint(_shortened(name))}
        for path, found in reading.fields.items():
            name = found[role]
            is_new = bool(usual) and name not in usual and (is_folder or not looks_like_audio(path))
            if (is_new or name in longer) and not (role == "word" and clues.meaning(name)):
                doubts[path] = f"its path is unlike the others, and would give the new {role} {name!r}"
    reading.doubt(doubts)


def _shortened(name: str) -> list[str]:
    parts = list(PART.finditer(name))
    return [name[: parts[-2].end()], name[parts[1].start() :]] if parts[1:] else []


def _doubt_misfiled(reading: Reading, names: dict[str, str], clues: Clues) -> None:
    """Where folders spell the word in another way, as `seven/7_ann_0` does, the two must agree."""
    pairs = {
        path: (["", *names[path].split("/")][-2], found["word"]) for path, found in reading.fields.items()
    }
    differing = {pair for pair in set(pairs.values()) if clues.key(pair[0]) != clues.key(pair[1])}
    misfiled = {path: pair for path, pair in pairs.items() if pair in differing}
    if len(misfiled) <= (1 - MOSTLY) * len(pairs):
        reading.doubt(
            {
                path: f"its folder says {folder!r} and its name {word!r}"
                for path, (folder, word) in misfiled.items()
                if clues.meaning(folder)
            }
        )


def _noted(reading: Reading, clues: Clues) -> Reading:
    if problem := implausibility(reading, clues):
        raise UnclearLayoutError(f"With the likeliest pattern, {reading.pattern.text!r}, {problem}.")
    words = Counter(reading.values("word"))
    if reading.pattern.word_separator is None and clues.kind(words) is Kind.TEXT:
        shown = ", ".join(list(words)[:5])
        reading.notes.append(
            f"Nothing lists the words, so they are taken to be these names: {shown}. Check that."
        )
    if "speaker" not in reading.pattern.fields and re.search(r"[-_ ./}]\{take\}$", reading.pattern.text):
        reading.notes.append(
            "The number that ends each name is taken to be a take. If it is the speaker, give a pattern."
        )
    return reading
