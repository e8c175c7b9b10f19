from django.apps import AppConfig


class DashboardsConfig(AppConfig):
    name = "speechlab.dashboards"

    def ready(self) -> None:
        from speechlab.dashboards.downloads import baselines  # noqa: F401
        from speechlab.dashboards.explanation import jobs  # noqa: F401
