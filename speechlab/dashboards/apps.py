from django.apps import AppConfig


class DashboardsConfig(AppConfig):
    name = "speechlab.dashboards"

    def ready(self) -> None:
        from speechlab.dashboards.explanation import jobs  # noqa: F401
