"""The pattern of a corpus, inferred from all of its paths, or the candidates if none is beyond doubt."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import chain, islice

from recognizer.corpora.readers.clues import Clues, is_filler, prepared
from recognizer.corpora.readers.listing import Candidate, UnclearLayoutError, looks_like_audio
from recognizer.corpora.readers.matching import Matches, match_paths
from recognizer.corpora.readers.path_fields import Field, PathTable, has_parts, parts_of, path_tables
from recognizer.corpora.readers.pattern import MAX_TAKE_DIGITS, Pattern
from recognizer.corpora.readers.roles import Ambiguous, Reasoner, Roles
from recognizer.errors import CorpusError
from recognizer.quantities import Words

MAX_CANDIDATES = 5
MAX_DOUBTFUL_FILES = 3
"""More files than this that can be cut in two ways are a second layout, and not slips."""


def infer_pattern(paths: Sequence[str], clues: Clues, title: str = "") -> Matches:
    """Read `paths` by the one pattern that explains most of them, or raise `UnclearLayoutError`."""
    audio = list(filter(looks_like_audio, paths)) or paths
    tables = [prepared(table) for table in path_tables(audio, clues.own_spellings)]
    readings, causes = {}, []
    for table in tables:
        try:
            readings[table] = _reading(Reasoner(table, clues).roles(), paths, clues)
        except Ambiguous as error:
            causes.append(str(error))
    if readings:
        # A pattern that names no speaker fits more files, and must fit many more to be worth that loss.
        best = max(
            readings.values(),
            key=lambda each: len(each.fields) * (1 if "speaker" in each.pattern.fields else 0.9),
        )
        if 2 * (explained := len(best.fields.keys() & audio)) <= len(audio):
            causes.insert(0, f"The best pattern explains only {explained:,} of the {len(audio):,} files")
        elif _has_rival(best, readings):
            causes.insert(0, "The names follow more than one layout")
        else:
            return best
    elif not title.isdecimal() and clues.meaning(title) and not any("/" in path for path in paths):
        with suppress(UnclearLayoutError):  # One word's folder, imported alone.
            inside = infer_pattern([f"{title}/{path}" for path in paths], clues)
            return match_paths(inside.pattern, paths, clues, title)
    offered = chain((each.pattern for each in readings.values()), _guessed_patterns(tables, clues))
    raise UnclearLayoutError(
        f"The layout is not clear from paths such as {audio[0]!r}. {causes[0]}.",
        _candidates(offered, audio, clues),
    )


def infer_speakers(transcripts: Mapping[str, Sequence[Words]], clues: Clues) -> Matches | None:
    """Return the speakers of files whose `transcripts` are known, if their paths clearly name them."""
    paths = list(transcripts)
    for table in map(prepared, path_tables(paths, clues.own_spellings)):
        with suppress(Ambiguous):
            reasoner = Reasoner(table, clues)
            speaker = reasoner.speaker_beside([transcripts[path] for path in table.paths])
            if speaker and len(table.paths) >= 0.9 * len(paths):
                return _matches(Roles(table, speaker=speaker), table.paths, clues)
    return None


def _reading(roles: Roles, paths: Sequence[str], clues: Clues) -> Matches:
    matches = _matches(roles, paths, clues)
    _add_names_without_take(matches, paths)
    _doubt_misfiled(matches, roles, clues)
    _doubt_swapped(matches)
    _doubt_other_shapes(matches, roles, clues)
    word, take = roles.word, roles.take
    if word and word.prefix is None and not clues.spells_words(word):
        shown = ", ".join(islice(word.counts, 5))
        matches.notes.append(
            f"Nothing lists the words, so they are taken to be these names: {shown}. Check that."
        )
    if take and not take.prefix and not roles.speaker:
        matches.notes.append(
            "The number that ends each name is taken to be a take. If it is the speaker, give a pattern."
        )
    return matches


def _matches(roles: Roles, paths: Sequence[str], clues: Clues) -> Matches:
    """Apply the roles as a pattern, which the user could type and which reaches other shapes of name."""
    best = None
    for pattern in _patterns(roles):
        matches = match_paths(pattern, paths, clues)
        if _reproduces(matches, roles) and (best is None or matches.cost < best.cost):
            best = matches
            if not any(map(has_parts, matches.names("word") + matches.names("speaker"))):
                break
    if best is None:
        raise Ambiguous("The words and speakers have separators in them, so that no pattern tells them apart")
    return best


def _patterns(roles: Roles) -> Iterator[Pattern]:
    """Yield the pattern of `roles`, and its forms in which the word or the speaker takes the longest text."""
    table, named = roles.table, {field: role for role, field in roles.fields.items()}
    named |= {
        folder: named[field]
        for folder, field in roles.repeats.items()
        if field in named and _same_text(folder, field)
    }
    labels_in_name = any(named.get(field) in ("word", "speaker", "sitting") for field in table.in_name)
    if (
        roles.take
        and not _all_takes(roles.take)
        and (not labels_in_name or len(roles.take.values[0]) > MAX_TAKE_DIGITS)
    ):
        del named[roles.take]
    pieces = [field.before + _placeholder(field, named.get(field)) for field in table.fields] + [table.ending]
    if named.keys().isdisjoint(table.in_name):
        pieces[-len(table.in_name) - 1 :] = ["/{}"]
    first = next(
        (index for index, field in enumerate(table.fields) if field in named or not field.is_folder), 0
    )
    text = re.sub(
        r"\{(\w*)\}\{\}|\{\}\{(word|speaker)\}",
        lambda found: f"{{{found[1] or found[2] or ''}}}",
        "".join(pieces[first:])[1:],
    )
    for form in dict.fromkeys(
        (text, text.replace("{word}", "{word+}", 1), text.replace("{speaker}", "{speaker+}", 1))
    ):
        with suppress(CorpusError):  # It may be too long.
            yield Pattern(form)


def _placeholder(field: Field, role: str | None) -> str:
    if role:
        return f"{_dropped_prefix(field, role)}{{{role}}}"
    if field.is_folder:
        return "{}"
    if field.is_constant and field.values[0].isalpha() and not field.before.endswith("."):
        return field.values[0]
    # A date or a UUID needs a `{}` for each of its parts.
    forms = {re.sub(r"[^\W_]+", "{}", value) for value in field.counts} if field.is_stamp else ()
    return next(iter(forms)) if len(forms) == 1 else "{}"


def _dropped_prefix(field: Field, role: str) -> str:
    """`take3` is take 3 and `digit7` the word 7, but `speaker1` and `word1` are names."""
    prefix = field.prefix or ""
    return prefix if role == "take" or (role == "word" and prefix.startswith(("digit", "number"))) else ""


def _all_takes(field: Field) -> bool:
    numbers = (value[len(field.prefix or "") :] for value in field.counts)
    return all(number.isdecimal() and len(number) <= MAX_TAKE_DIGITS for number in numbers)


def _same_text(folder: Field, field: Field) -> bool:
    return not {value.casefold() for value in folder.counts}.isdisjoint(
        value.casefold() for value in field.counts
    )


def _reproduces(matches: Matches, roles: Roles) -> bool:
    for role, field in roles.fields.items():
        if role in ("word", "speaker"):
            skip = len(_dropped_prefix(field, role))
            for path, value in zip(roles.table.paths, field.values, strict=True):
                if (found := matches.fields.get(path)) and found[role].casefold() != value[skip:].casefold():
                    return False
    return bool(matches.fields)


def _doubt(matches: Matches, doubts: dict[str, str]) -> None:
    matches.doubts |= doubts
    for path in doubts:
        matches.fields.pop(path, None)


def _add_names_without_take(matches: Matches, paths: Sequence[str]) -> None:
    """Read `7_theo` among names like `7_theo_0`, if the others have that word and that speaker."""
    shorter = re.sub(r"[-_ .]\{take\}$", "", matches.pattern.text)
    if (
        shorter == matches.pattern.text
        or len(matches.fields) == len(paths)
        or "speaker" not in matches.pattern.fields
    ):
        return
    pattern, words, speakers = Pattern(shorter), set(matches.names("word")), set(matches.names("speaker"))
    for path in paths:
        found = None if path in matches.fields else pattern.match(path)
        if found and found["word"] in words and found["speaker"] in speakers:
            matches.fields[path] = found


def _doubt_misfiled(matches: Matches, roles: Roles, clues: Clues) -> None:
    for folder, field in roles.repeats.items():
        rows = zip(roles.table.paths, folder.values, field.values, strict=True)
        _doubt(
            matches,
            {
                path: f"its folder says {one!r} and its name {other!r}"
                for path, one, other in rows
                if one != other and clues.key(one) != clues.key(other)
            },
        )


def _doubt_swapped(matches: Matches) -> None:
    """`ann_7_0` fits the pattern of `7_ann_0`, but not as the word "ann" from speaker 7."""
    if "speaker" not in matches.pattern.fields:
        return
    words, speakers = (
        Counter(found[role] for found in matches.fields.values()) for role in ("word", "speaker")
    )
    doubts = {}
    for path, found in matches.fields.items():
        word, speaker = found["word"], found["speaker"]
        swapped = speakers[word] > words[word] or words[speaker] > speakers[speaker]
        if swapped and not (word.isdecimal() and speaker.isdecimal()):
            doubts[path] = f"probably misnamed: it reads as the word {word!r} from the speaker {speaker!r}"
    _doubt(matches, doubts)


def _doubt_other_shapes(matches: Matches, roles: Roles, clues: Clues) -> None:
    """The roles came from paths of one shape. Any other path must bear them out to be believed."""
    usual = set(roles.table.paths)
    if not (others := [path for path in matches.fields if path not in usual]):
        return
    seen = {role: {clues.key(value) for value in field.counts} for role, field in roles.fields.items()}
    overlapping = {role: _overlapping(matches.names(role)) for role in ("word", "speaker")}
    depth, doubts, cut_doubts = roles.table.paths[0].count("/"), {}, {}
    skips_text = "{}" in matches.pattern.text.rpartition("/")[2]
    for path in others:
        found = matches.fields[path]
        new = [
            role for role in ("word", "speaker") if role in found and clues.key(found[role]) not in seen[role]
        ]
        if "word" in new and clues.meaning(found["word"]) and looks_like_audio(path):
            new.remove("word")
        if not new:
            continue
        role, name, is_folder = new[0], found[new[0]], roles.fields[new[0]].is_folder
        if len(new) > 1 or (is_folder and path.count("/") != depth) or not looks_like_audio(path):
            doubts[path] = f"its path is unlike the others, and would give the new {role} {name!r}"
        elif not is_folder and (skips_text or name in overlapping[role]):
            cut_doubts[path] = f"its name has more parts than the others, so its {role} may not be {name!r}"
    if len(cut_doubts) > MAX_DOUBTFUL_FILES:
        raise Ambiguous(f"Some names, such as {next(iter(cut_doubts))!r}, have more parts than the others")
    _doubt(matches, doubts | cut_doubts)


def _overlapping(names: list[str]) -> set[str]:
    """Return the names of several parts that share one with another name, as `ann_noisy` does with `ann`."""
    owners = defaultdict(set)
    for name in names:
        for part in parts_of(name.casefold()):
            owners[part].add(name.casefold())
    return {
        name
        for name in names
        if has_parts(name) and any(len(owners[part]) > 1 for part in parts_of(name.casefold()))
    }


def _has_rival(best: Matches, readings: dict[PathTable, Matches]) -> bool:
    """Return whether paths of another shape read otherwise, or most name speakers that `best` loses."""
    named = []
    for table, other in readings.items():
        roles = best.pattern.fields & other.pattern.fields & {"word", "speaker"}
        both = [path for path in table.paths if path in best.fields and path in other.fields]
        if any(best.fields[path][role] != other.fields[path][role] for path in both for role in roles):
            return True
        if "speaker" in other.pattern.fields - best.pattern.fields:
            named += [other.fields[path]["speaker"] for path in both]
    return 2 * len(named) > len(best.fields) and len(set(named)) > 1


def _guessed_patterns(tables: list[PathTable], clues: Clues) -> Iterator[Pattern]:
    """Yield the likeliest guesses for each table in turn, also with two parts of the names as one."""
    forms = tables[:1]
    for first, second in tables[0].neighbours():
        if (
            not any(field.prefix is not None or is_filler(field) for field in (first, second))
            or not second.before
        ):
            forms.append(tables[0].joining(first))
    guesses = []
    for table in [*forms[:3], *tables[1:]]:
        with suppress(Ambiguous):
            guesses.append(Reasoner(table, clues).guesses())
    for start in range(0, 2 * MAX_CANDIDATES, 2):
        for roles in chain.from_iterable(each[start : start + 2] for each in guesses):
            with suppress(Ambiguous):
                yield _matches(roles, roles.table.paths[:1000], clues).pattern


def _candidates(patterns: Iterator[Pattern], paths: Sequence[str], clues: Clues) -> list[Candidate]:
    found: dict[str, Candidate] = {}
    for pattern in patterns:
        if pattern.text not in found:
            found[pattern.text] = match_paths(pattern, paths, clues).candidate()
        if len(found) == MAX_CANDIDATES:
            break
    return sorted(found.values(), key=lambda candidate: 2 * candidate.files <= len(paths))
