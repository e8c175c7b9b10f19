from django.apps import AppConfig


class CurationConfig(AppConfig):
    name = "speechlab.curation"

    def ready(self) -> None:
        from speechlab.curation import receivers  # noqa: F401
