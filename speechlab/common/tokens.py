"""Secrets that travel in links. Only their digests are stored, and logs never show them.

Every path that holds one has the form `/t/<kind>/<token>`.
"""

import hashlib
import logging
import re
import secrets

from django.conf import settings
from django.http import HttpRequest

_IN_PATH = re.compile(r"(/t/[\w-]+/)[\w-]+")


def new_token() -> str:
    return secrets.token_urlsafe(18)


def digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def public_link(request: HttpRequest, path: str) -> str:
    """The address of a path as other devices reach it."""
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


class RedactingFormatter(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")

    def format(self, record: logging.LogRecord) -> str:
        return _IN_PATH.sub(r"\1…", super().format(record))
