from typing import Any

from django.http import HttpRequest, HttpResponse
from django.urls import include, path, re_path, reverse
from django.views.decorators.csrf import csrf_exempt

from speechlab.api import views
from speechlab.api.root import api, exposed, refusal


@csrf_exempt
def unknown(request: HttpRequest) -> HttpResponse:
    return refusal(404, f"There is no such route. {reverse('api:openapi-json')} lists them.")


routes: list[Any] = [route for route in api.urls[0] if getattr(route, "name", "") != "api-root"]
routes += [path("", unknown, name="api-root"), re_path("", unknown, name="unknown")]
for route in routes:
    route.callback = exposed(route.callback)

app_name = "api"
urlpatterns = [
    path("tokens/", views.tokens, name="tokens"),
    path("tokens/<int:pk>/revoke/", views.revoke, name="revoke"),
    path("api/", include(routes)),
]
