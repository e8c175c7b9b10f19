"""What a test needs from the machine."""

import os

import pytest


def need(available, what):
    """Skip for lack of `what`, except in CI, which has everything."""
    if not available:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")
