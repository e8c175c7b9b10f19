"""Tells a fault of the surroundings, which may pass, from a fault of the work itself."""

import errno

from django.db import InterfaceError, OperationalError


def is_outage(error: Exception) -> bool:
    full = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
    return full or isinstance(error, OperationalError | InterfaceError | ConnectionError)
