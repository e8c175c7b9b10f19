"""What became of each file of an import."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from recognizer.corpora.readers.files import Refusal


class Duplicate(NamedTuple):
    path: str
    twin: str
    """The file or recording that has the same audio, and that the study keeps."""
    difference: str = ""
    """How their words or speakers differ, if they do."""

    @property
    def reason(self) -> str:
        return f"it is the same as {self.twin}" + (f", but {self.difference}" if self.difference else "")


@dataclass
class ImportOutcome:
    imported: int = 0
    duplicates: list[Duplicate] = field(default_factory=list)
    refused: list[Refusal] = field(default_factory=list)

    def sort(self) -> None:
        """Order the files by path, with the duplicates that disagree with their twins first."""
        self.duplicates.sort(key=lambda duplicate: (not duplicate.difference, duplicate.path))
        self.refused.sort()

    def to_dict(self) -> dict[str, Any]:
        refused = [refusal._asdict() for refusal in self.refused]
        counts = {"imported": self.imported, "duplicates": len(self.duplicates), "refused": refused}
        twins = [duplicate._asdict() for duplicate in self.duplicates]
        return counts | {"twins": twins} if twins else counts
