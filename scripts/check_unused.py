"""Finds functions and classes that the product never uses, such as those that only tests call.

Vulture reads the source alone. A name also counts as used if a template, a dotted path or the manual's code
has it. Give another folder as the argument to check that.
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from vulture import Vulture

KINDS = ("function", "method", "property", "class")
REGISTERING = [
    "@*.register",
    "@register.*",
    "@receiver",
    "@chosen_by_types",
    "@router.*",
    "@api.*",
    "@app.task",
    "@register_model",
]
HOOKS = """
    __*__ _repr_*_ Command handle *Config clean_* resolve_* process_view process_response process_exception
    has_*_permission log_addition log_change log_deletions get_fields get_list_display get_deleted_objects
    save_model add_view view_on_site lookup_allowed authenticate get_available_name receive_data_chunk
    file_complete ngettext to_language load_config load_overload seekable readinto
"""
"""What Python, Jupyter, Django, Django Ninja, Gunicorn and numba call by name."""
MENTIONS = {
    "templates/**/*.html": r"\{\{.*?\}\}|\{%.*?%\}",
    "speechlab/**/*.py": r'"speechlab\.[\w.]+"',
    "docs/*.md": r"```.*?```|`[^`]+`",
    "README.md": r"```.*?```|`[^`]+`",
}


def mentioned(root: Path) -> Iterator[str]:
    for files, code in MENTIONS.items():
        for path in root.glob(files):
            yield from re.findall(r"\w+", " ".join(re.findall(code, path.read_text("utf-8"), re.DOTALL)))


def unused(root: Path) -> list[str]:
    vulture = Vulture(ignore_names=HOOKS.split(), ignore_decorators=REGISTERING)
    vulture.scavenge([path for name in ("recognizer", "speechlab", "manage.py") for path in root.glob(name)])
    known = set(mentioned(root))
    return [
        item.get_report()
        for item in vulture.get_unused_code()
        if item.typ in KINDS and item.name not in known
    ]


if __name__ == "__main__":
    sys.exit("\n".join(unused(Path(sys.argv[1] if sys.argv[1:] else "."))) or 0)
