from django.apps import AppConfig


class ExperimentsConfig(AppConfig):
    name = "speechlab.experiments"

    def ready(self) -> None:
        from speechlab.experiments import receivers  # noqa: F401
