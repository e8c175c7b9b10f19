"""The files of a corpus."""

import os
from pathlib import Path


class Files:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.names = sorted(
            Path(folder, name).relative_to(root).as_posix()
            for folder, _, names in os.walk(root)
            for name in names
        )

    def read(self, name: str) -> bytes:
        return (self.root / name).read_bytes()
