"""A pattern applied to all the paths of a corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from recognizer.corpora.readers.clues import Clues
from recognizer.corpora.readers.listing import Candidate
from recognizer.corpora.readers.path_fields import has_parts
from recognizer.corpora.readers.pattern import Pattern
from recognizer.data.speaker_names import UNKNOWN_SPEAKER

NAMES_SHOWN = 5


@dataclass
class Matches:
    pattern: Pattern
    fields: dict[str, dict[str, str]]
    """The fields of each path that fits."""
    doubts: dict[str, str] = field(default_factory=dict)
    """Paths that fit but are not believed, with the reason. They are not in `fields`."""
    notes: list[str] = field(default_factory=list)

    def names(self, role: str) -> list[str]:
        return list(dict.fromkeys(found[role] for found in self.fields.values() if role in found))

    @property
    def cost(self) -> tuple[int, int]:
        """Cutting names in the wrong place makes more different words and speakers than the right one."""
        return -len(self.fields), len(self.names("word")) + len(self.names("speaker"))

    def candidate(self) -> Candidate:
        words, speakers = self.names("word")[:NAMES_SHOWN], self.names("speaker")[:NAMES_SHOWN]
        return Candidate(
            self.pattern.text, len(self.fields), tuple(words), tuple(speakers or [UNKNOWN_SPEAKER])
        )


def match_paths(pattern: Pattern, paths: Sequence[str], clues: Clues, title: str = "") -> Matches:
    """Match `paths`, keeping known words whole where they have `_`. `title` is the corpus's folder."""
    # The corpus's own folder may be the word or the speaker, but a stray file must not be named after it.
    for prefix in ("", f"{title}/") if title else ("",):
        found = {path: fields for path in paths if (fields := pattern.match(prefix + path)) is not None}
        if found:
            break
    plain = Matches(pattern, found)
    if "word" not in pattern.fields or not any(map(has_parts, plain.names("word") + plain.names("speaker"))):
        return plain
    knowing = Pattern(pattern.text, clues.spellings)
    known = Matches(pattern, {path: knowing.match(prefix + path) or fields for path, fields in found.items()})
    return min(known, plain, key=lambda matches: matches.cost)
