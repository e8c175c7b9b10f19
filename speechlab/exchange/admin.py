from django.contrib import admin
from django.http import HttpRequest

from speechlab.common.administration import Deletable
from speechlab.exchange import staging
from speechlab.exchange.models import Upload


@admin.register(Upload)
class UploadAdmin(Deletable):
    list_display = ["title", "study", "state", "created"]
    consequence = ", with any files that it has not imported"

    def delete_model(self, request: HttpRequest, obj: Upload) -> None:
        staging.discard(obj)
