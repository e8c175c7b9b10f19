"""The instance's secret key, generated on first use."""

import secrets
from pathlib import Path


def read_or_create(path: Path) -> str:
    if path.exists() and (key := path.read_text()):
        return key
    from filelock import FileLock

    with FileLock(path.with_suffix(".lock"), mode=0o600):
        if not path.exists() or not path.read_text():
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()
