"""The names that file managers and drives give to copies."""

import re
from collections.abc import Sequence

from recognizer.corpora.readers.clues import Clues
from recognizer.corpora.readers.pattern import without_extension

_COPY = "copy|kopie|copie|copia|cópia|kopia|kopya|копия|копія|コピー|副本|복사본"
_COPY_MARK = re.compile(
    rf"\A(?:(?:{_COPY})(?: \(\d+\))? (?:of|von|van|de|di) )+(?=.)"
    rf"|(?<=\S)(?:(?: - | |の|的)(?:{_COPY})(?: \d+| ?\(\d+\))?| \((?:\w+ )?(?:{_COPY})(?: \d+)?\)){{1,3}}\Z",
    re.IGNORECASE,
)
_ANY_COPY = re.compile(rf"{_COPY}|\)/", re.IGNORECASE)


def originals(paths: Sequence[str], clues: Clues) -> dict[str, str]:
    """Map each path to the one that it was copied from, as `one copy/Copy of a.wav` to `one/a.wav`."""
    found = dict(zip(paths, paths, strict=True))
    copies = [path for path in paths if _ANY_COPY.search(path)] if not clues.meaning("copy") else []
    folders = {folder for path in (paths if copies else ()) for folder in path.split("/")[:-1]}

    def original(name: str) -> str:
        unnumbered = name.rpartition(" (")[0]
        if name.endswith(")") and unnumbered in folders:
            return unnumbered
        return name if clues.meaning(name) else _COPY_MARK.sub("", name)

    for path in copies:
        bare = without_extension(path)
        found[path] = "/".join(map(original, bare.split("/"))) + path[len(bare) :]
    return found
