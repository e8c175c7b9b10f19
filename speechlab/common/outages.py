"""Tells a fault of the surroundings, which may pass, from a fault of the work itself."""

import errno

from django.db import InterfaceError, OperationalError


class Outage(OSError):
    """Raised when a service that the work depends on, such as a bucket, is failing."""


def is_outage(error: Exception) -> bool:
    full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return full or isinstance(error, OperationalError | InterfaceError | ConnectionError | Outage)
