"""Finds and imports code from outside this package: installed plug-ins, and files that the operator lists."""

import importlib.util
import os
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import NamedTuple

from recognizer.digests import PACKAGE, digest

ENTRY_POINTS = "speechlab.plugins"
VARIABLE = "SPEECHLAB_PLUGINS"


class Plugin(NamedTuple):
    name: str
    """The name of its entry point, or of its file without `.py`."""
    load: Callable[[], object]


def find_plugins() -> Iterator[Plugin]:
    """Yield the installed plug-ins by name, and then the listed files in their order."""
    for entry in sorted(entry_points(group=ENTRY_POINTS), key=lambda entry: entry.name):
        yield Plugin(entry.name, entry.load)
    listed = (text.strip() for text in re.split(f"[,{os.pathsep}]", os.environ.get(VARIABLE, "")))
    for path in dict.fromkeys(Path(text).expanduser().resolve() for text in listed if text):
        yield Plugin(path.stem, partial(_import_file, path))


def _import_file(path: Path) -> None:
    # A saved recogniser names the classes that it holds, so the module's name must not depend on the folder.
    name = f"speechlab_plugin_{path.stem.replace('.', '_')}"
    if name in sys.modules:
        raise ImportError(f"another file in {VARIABLE} is also called {path.name}")
    if not path.is_file() or not (spec := importlib.util.spec_from_file_location(name, path)):
        raise ImportError(f"{path} is not a Python file")
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    # Python's cached bytecode can outlive a quick edit, so the source itself is run.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))


def source_digest(cls: type) -> str:
    """Return a digest of the outside code that defines a class, or nothing for one of this package's.

    It covers the whole of each package that the class or a base comes from, since helpers matter as much.
    """
    files: list[Path] = []
    for name in dict.fromkeys(base.__module__.partition(".")[0] for base in cls.__mro__):
        module = sys.modules.get(name)
        if folders := getattr(module, "__path__", None):
            files += (
                path
                for folder in folders
                if Path(folder) != PACKAGE
                for path in sorted(Path(folder).rglob("*.py"))
            )
        elif file := getattr(module, "__file__", None):
            files.append(Path(file))
    return digest([path.read_bytes() for path in files if path.is_file()])[:16] if files else ""
