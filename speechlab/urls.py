from django.contrib import admin
from django.urls import include, path

APPS = (
    "accounts",
    "operations",
    "corpus",
    "studio",
    "curation",
    "exchange",
    "dashboards.lab",
    "dashboards.recognisers",
    "api",
    "dashboards",
)

admin.autodiscover()
urlpatterns = [
    *(path("", include(f"speechlab.{app}.urls")) for app in APPS),
    path("admin/", admin.site.urls),
]
handler500 = "speechlab.common.guards.server_error"
