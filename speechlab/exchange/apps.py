from django.apps import AppConfig


class ExchangeConfig(AppConfig):
    name = "speechlab.exchange"

    def ready(self) -> None:
        from speechlab.exchange import receivers  # noqa: F401
