"""The Celery application, for `celery -A speechlab.celery`."""

import os

import django

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "speechlab.settings")
django.setup()

from speechlab.jobs.celery_workers import app  # noqa: E402

__all__ = ["app"]
