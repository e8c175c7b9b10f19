"""Which field of a path table holds the word, the speaker and the take.

Every field that varies must be accounted for, and a choice that has a rival as good is never made.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from recognizer.corpora.readers.clues import Clues, is_code, is_filler, marked_role, names_recur
from recognizer.corpora.readers.path_fields import MOSTLY, Field, PathTable
from recognizer.data.vocabulary import MAX_WORDS
from recognizer.quantities import Words

REPEAT_SHARE, NUMBER_REPEAT_SHARE = 0.6, 0.9
"""A folder repeats a later field if this share of the files agree. Numbers agree by chance more often."""


class Ambiguous(Exception):
    """The fields allow no reading, or several. The message says which."""


@dataclass
class Roles:
    table: PathTable
    word: Field | None = None
    speaker: Field | None = None
    take: Field | None = None
    sitting: Field | None = None
    repeats: dict[Field, Field] = field(default_factory=dict)
    """Folders that say the same as a later field, with that field."""

    @property
    def fields(self) -> dict[str, Field]:
        each = {"word": self.word, "speaker": self.speaker, "take": self.take, "sitting": self.sitting}
        return {role: found for role, found in each.items() if found}


class Reasoner:
    """Assigns the roles of one table's fields."""

    def __init__(self, table: PathTable, clues: Clues) -> None:
        self.table, self.clues = table, clues
        self.repeats = self._repeats()
        fields = table.fields[:-1] if table.is_opaque else table.fields
        self.fields = [each for each in fields if each not in self.repeats]
        self.marks = {each: marked_role(each, table) for each in self.fields}
        self.last = table.fields[-1]
        self.open = [each for each in self.fields if not self.marks[each] and not self._is_neutral(each)]
        """The fields whose role only the rest of the table can tell."""
        self.has_serial = table.is_opaque or any(
            self._is_serial(each) or each.is_stamp
            for each in self.fields
            if each is not self.last or each.prefix is None
        )
        """Whether something other than a take tells the files of one word and speaker apart."""

    def roles(self) -> Roles:
        """Return the one reading that the fields allow, or raise `Ambiguous`."""
        if joined := self._joined_between_underscores():
            return Reasoner(joined, self.clues).roles()
        word = self._word()
        roles = Roles(self.table, word, None, self.take(word), self._marked("sitting"), self.repeats)
        if joined := self._joined_name(roles):
            return Reasoner(joined, self.clues).roles()
        roles.speaker = self._speaker(roles, word)
        if self.table.is_opaque and names_recur(self.table):
            raise Ambiguous("The file names have many forms, and they may hold words or speakers")
        return roles

    def take(self, *others: Field | None) -> Field | None:
        """Return the field that is marked as the take, or else a number that ends the name."""
        is_free = self.marks.get(self.last, "opaque") is None and self.last not in others
        return self._marked("take") or (self.last if is_free and self.last.prefix is not None else None)

    def speaker_beside(self, transcripts: Sequence[Sequence[Words]]) -> Field | None:
        """Return the field that clearly holds the speaker, where each row's words are known already."""
        if marked := self._marked("speaker"):
            return marked
        if (shape := self._fsdd_shape()) and shape[1].is_constant and shape[1].prefix is None:
            return None if self.clues.spells_words(shape[1]) or is_filler(shape[1]) else shape[1]
        firsts, is_long = [said[0] for said in transcripts], any(len(set(said)) > 1 for said in transcripts)
        varying = [
            each
            for each in self.open
            if not each.is_constant
            and not self.clues.spells_words(each)
            and (is_long or each.recurs_across(firsts))
        ]
        named = [each for each in varying if self._is_folder(each) or _may_be_names(each)]
        return named[0] if len(named) == 1 else None

    def guesses(self) -> list[Roles]:
        """Return the readings that a person might mean, likeliest first."""
        free = [each for each in self.fields if each in self.open or self.marks[each] in ("word", "speaker")]
        free = [each for each in free if not (each.is_constant and each.is_folder)][-5:]
        words = sorted(
            (each for each in free if self.marks[each] != "speaker" and len(each.counts) <= MAX_WORDS),
            key=lambda each: (
                not self.clues.spells_words(each),
                not self.clues.holds_digits(each),
                each.is_constant,
                each is self.last,
            ),
        )
        found = []
        for word in words:
            others = sorted(
                (each for each in free if each is not word),
                key=lambda each: (
                    not self.marks[each],
                    each is self.last,
                    each.prefix is not None,
                    each.is_constant,
                ),
            )
            for speaker in [*others[:2], None]:
                roles = Roles(self.table, word, speaker, self.take(word, speaker), repeats=self.repeats)
                spare = [
                    each for each in others if each not in (speaker, roles.take) and not each.is_constant
                ]
                if not roles.take and spare and spare[-1].prefix == "":
                    roles = replace(roles, take=spare.pop())
                counts_as_speaker = speaker is self.last and speaker.prefix is not None
                found.append((len(spare) + counts_as_speaker + (not speaker and bool(others)) / 2, roles))
        return [roles for _, roles in sorted(found, key=lambda pair: pair[0])]

    def _word(self) -> Field:
        spelled = [each for each in self.fields if self.marks[each] == "word" or self._is_spelled(each)]
        if varying := [each for each in spelled if not each.is_constant]:
            # Where many words are unknown, those may be the speakers of files in another order.
            if not self.marks[varying[0]] and self.clues.known_share(varying[0]) < MOSTLY:
                others = [each for each in self.open if each not in (*varying, self.last)]
                varying += [
                    each for each in others if sum(map(bool, map(self.clues.meaning, each.counts))) >= 3
                ]
            return _only(varying, "More than one part of the paths looks like the word")
        by_convention = self._fsdd_word()
        digits = [each for each in self.open if self.clues.holds_digits(each)]
        if by_convention and all(each.is_folder for each in spelled):
            return by_convention
        if spelled:
            rivals = [each for each in digits if each is not self.last] + [by_convention] * bool(
                by_convention
            )
            return _only(
                [*spelled, *filter(None, rivals)], "More than one part of the paths looks like the word"
            )
        others = [each for each in self.open if not each.is_constant]
        if self.last in others and self.last.prefix == "" and self._last_is_take(digits, others):
            others.remove(self.last)
        if digits := [each for each in digits if each in others]:
            if self.last in digits and len(others) > 1 and not self._marked("take"):
                raise Ambiguous("The number that ends each name could be the word or the take")
            return _only(digits, "More than one number in the paths could be the word")
        return self._unknown_word(others)

    def _last_is_take(self, digits: list[Field], others: list[Field]) -> bool:
        """Ten takes look like ten digits, and win only beside digits that have a folder each."""
        if self.last in digits:
            return any(self._is_folder(each) for each in digits)
        if digits:
            return True
        return len(others) < 2 or not (len(self.last.numbers) >= 9 and max(self.last.numbers) <= 10)

    def _unknown_word(self, others: list[Field]) -> Field:
        """Unlisted words must be the only candidate, and have folders or be shared by speakers."""
        codes = [each for each in others if is_code(each)]
        candidates = [each for each in others if each not in codes and not each.prefix]
        if not candidates:
            raise Ambiguous("No part of the paths looks like a word")
        word = _only(candidates, "Nothing shows which part of the paths is the word and which the speaker")
        speaker = self._marked("speaker") or next(iter(codes), None)
        shared = speaker is not None and word.recurs_across(speaker.values)
        if word.prefix == "":
            plain = not word.is_padded and (self.clues.within_digits(word) or 0 in word.numbers)
            names = [
                each for each in self.open if each.is_constant and not each.is_folder and not each.has_digits
            ]
            accepted = self._is_folder(word) and (shared or (plain and not names))
        else:
            accepted = shared or self._is_folder(word)
        if not accepted or len(word.counts) > MAX_WORDS or self.table.share < MOSTLY:
            raise Ambiguous("No part of the paths holds known words, or words that the speakers share")
        return word

    def _fsdd_shape(self) -> tuple[Field, Field] | None:
        """Return the first two fields of names like `7_theo_0` and `7_theo`."""
        fields = self.table.in_name
        if [each.before for each in fields] not in (["/", "_"], ["/", "_", "_"]) or self.table.ending:
            return None
        first, second, *take = fields
        numbered = take[0].prefix == "" if take else second.prefix is None and not second.has_digits
        return (first, second) if numbered and self.marks[second] in (None, "speaker") else None

    def _fsdd_word(self) -> Field | None:
        """FSDD's order is the convention for digits. It settles a tie, but yields to better evidence."""
        if not (shape := self._fsdd_shape()) or shape[0].prefix != "" or self.marks[shape[0]]:
            return None
        (word, speaker), holds_digits = shape, self.clues.holds_digits
        if speaker is self.last and len(word.values) > 1 and word.is_unique and speaker.is_unique:
            return None  # `1_cat`, `2_dog`: a numbered list.
        if speaker.prefix == "":
            plain_number = holds_digits(word) and not holds_digits(speaker)
            if not plain_number and (word.is_padded or not speaker.is_padded or holds_digits(speaker)):
                return None
        if holds_digits(word):
            return word
        if word.is_padded or any(map(holds_digits, self.open)):
            return None
        # Speakers are numbered from 1 too, and words have folders and several parts too.
        from_one = word.counts_up and not word.is_constant and 0 not in word.numbers
        if from_one and (self.table.share < MOSTLY or (speaker.prefix is None and self._repeated(speaker))):
            return None
        return word if self.clues.within_digits(word) or 0 in word.numbers else None

    def _speaker(self, roles: Roles, word: Field) -> Field | None:
        marked = self._marked("speaker")
        rest = [
            each for each in self.open if each not in (word, roles.take) and not self._is_spare(each, roles)
        ]
        shape = self._fsdd_shape()
        if shape and shape[0] is word and not is_filler(shape[1]) and self._fills_fsdd_slot(shape[1], word):
            self._check_numbered_speaker(shape[1], roles.take)
            # Where no name occurs twice, the folders only hold the files.
            names = set(zip(*(each.values for each in self.table.in_name), strict=True))
            if len(names) >= 0.95 * len(word.values):
                return shape[1]
            marked = shape[1]
        texts = [each for each in rest if each.prefix is None]
        numbers = [each for each in rest if each.prefix is not None]
        if not roles.take and (marked or texts) and len(numbers) == 1 and numbers[0].counts_up:
            roles.take = numbers.pop()
        rivals = list(dict.fromkeys(filter(None, (marked, *texts, *numbers))))
        if not rivals:
            self._check_lone_number(roles.take, word)
            return None
        speaker = _only(rivals, "More than one part of the paths could be the speaker, or part of the word")
        if speaker is not marked:
            self._check_speaker(speaker, roles, word)
        return speaker

    def _fills_fsdd_slot(self, speaker: Field, word: Field) -> bool:
        if speaker.is_unique:
            return not speaker.has_digits or len(word.values) <= 10
        return word.prefix == "" or speaker.is_constant or speaker.recurs_across(word.values)

    def _check_speaker(self, speaker: Field, roles: Roles, word: Field) -> None:
        if not (speaker.is_constant or word.is_constant or speaker.recurs_across(word.values)):
            raise Ambiguous(
                "One part of the paths changes with the word, so it may be a speaker or part of the word"
            )
        if roles.take and not roles.take.before and speaker is self.table.fields[-2]:
            raise Ambiguous("The number that ends each name could be a take or part of the speaker's name")
        if not roles.take and speaker is self.last and max(map(len, speaker.counts)) == 1:
            raise Ambiguous("The letter that ends each name could be a speaker or a take")
        self._check_numbered_speaker(speaker, roles.take)

    def _check_numbered_speaker(self, speaker: Field, take: Field | None) -> None:
        """Of two numbers the last is the take, unless the first looks more like one."""
        if speaker.prefix is None or is_code(speaker) or self.marks[speaker] or self._repeated(speaker):
            return
        if take is None:
            is_clear = self.has_serial
        else:
            counts = speaker.counts_up and not speaker.is_padded
            is_clear = (
                bool(self.marks[take])
                or not counts
                or (take.counts_up and not (take.is_padded and 0 in speaker.numbers))
            )
        if not is_clear:
            raise Ambiguous("A number in the paths could be the speaker or the take")

    def _check_lone_number(self, take: Field | None, word: Field) -> None:
        """Where nothing else is the speaker, the number that ends each name must look like a take."""
        if not take or take.prefix != "" or self.marks[take] or take.is_constant:
            return
        if take.recurs_across(word.values) and (self.has_serial or (is_code(take) and not take.counts_up)):
            raise Ambiguous("The number that ends each name could be the speaker or the take")

    def _is_spare(self, each: Field, roles: Roles) -> bool:
        """Return whether a field can be left out without any doubt about the labels."""
        if each.is_constant:
            return not self._repeated(each) and (each.is_folder or each.has_digits)
        if each is not self.last or not roles.word or each.prefix is not None:
            return False
        # A name of its own for each file, or takes lettered a, b, c.
        lettered = (
            max(map(len, each.counts)) == 1 and len(self.open) - sum(f.is_constant for f in self.open) > 2
        )
        return lettered or (each.is_unique and roles.word.is_folder)

    def _joined_between_underscores(self) -> PathTable | None:
        """Where `_` divides the names, return the table with a name such as `anne-marie` as one field.

        Parts that vary independently, as in `ann-loud` and `bob-soft` with `ann-soft`, are not one name.
        """
        if sum(each.before == "_" for each in self.table.in_name) != 2 or self.last.before != "_":
            return None
        for first, second in self.table.neighbours():
            if (
                second.before in ("_", "")
                or self.clues.spells_words(first)
                or self.clues.spells_words(second)
            ):
                continue
            is_text = first.prefix is None and (second.prefix is None or first.before == "_")
            pairs = len(set(zip(first.values, second.values, strict=True)))
            if (
                is_text
                and not self.clues.holds_digits(second)
                and pairs < len(first.counts) + len(second.counts)
            ):
                return self.table.joining(first)
        return None

    def _joined_name(self, roles: Roles) -> PathTable | None:
        """Return the table with a first and last name as one field, where each has only one of the other."""
        for first, second in self.table.neighbours():
            pair = (first, second)
            if any(each not in self.open or each is roles.word or each.prefix is not None for each in pair):
                continue
            pairs = set(zip(first.values, second.values, strict=True))
            fixed_word = first.is_constant and roles.word and roles.word.prefix != ""
            if len(pairs) == len(first.counts) == len(second.counts) and not fixed_word:
                return self.table.joining(first)
        return None

    def _marked(self, role: str) -> Field | None:
        found = [each for each in self.fields if self.marks[each] == role]
        varying = [each for each in found if not each.is_constant]
        if len(varying) > 1:
            raise Ambiguous(f"More than one part of the paths is marked as the {role}")
        return next(reversed(varying or found), None)

    def _is_spelled(self, each: Field) -> bool:
        return not self.marks[each] and self.clues.spells_words(each)

    def _is_neutral(self, each: Field) -> bool:
        return not self.clues.spells_words(each) and (is_filler(each) or self._is_serial(each))

    def _is_serial(self, each: Field) -> bool:
        """Return whether each file has a number or hash of its own here."""
        if not each.is_unique or not each.has_digits or self.clues.within_digits(each):
            return False
        return not each.is_folder or (each.prefix is None and is_code(each))

    def _repeated(self, each: Field) -> bool:
        return each in self.repeats.values()

    def _is_folder(self, each: Field) -> bool:
        return each.is_folder or self._repeated(each)

    def _repeats(self) -> dict[Field, Field]:
        found = {}
        fields = self.table.fields[:-1] if self.table.is_opaque else self.table.fields
        for index, folder in reversed(list(enumerate(fields))):
            for key in (str.casefold, self.clues.key) if folder.is_folder else ():
                later = (each for each in fields[index + 1 :] if each not in found)
                if same := next((each for each in later if _agree(folder, each, key)), None):
                    found[folder] = same
                    break
        return found


def _agree(folder: Field, other: Field, key: Callable[[str], str]) -> bool:
    if len(other.counts) > 2 * len(folder.counts) + 10:
        return False
    agreeing = [one for one, two in zip(folder.values, other.values, strict=True) if key(one) == key(two)]
    everywhere = len(set(agreeing)) >= 0.9 * len(folder.counts)
    needed = REPEAT_SHARE if folder.prefix != "" else NUMBER_REPEAT_SHARE
    return everywhere and len(agreeing) >= needed * len(folder.values)


def _may_be_names(each: Field) -> bool:
    return not each.has_digits and not each.is_unique and max(map(len, each.counts)) > 1


def _only(fields: Sequence[Field], problem: str) -> Field:
    if len(fields) > 1:
        raise Ambiguous(problem)
    return fields[0]
