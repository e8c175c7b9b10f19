from typing import Any

from django.core.management import BaseCommand

from speechlab.studio.languages.extraction import update_catalogues


class Command(BaseCommand):
    help = "For developers: bring the translation catalogues up to date with the texts in the source."

    def handle(self, **options: Any) -> None:
        update_catalogues()
