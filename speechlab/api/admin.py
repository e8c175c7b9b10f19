from django.contrib import admin

from speechlab.administration import Deletable
from speechlab.api.models import Token


@admin.register(Token)
class TokenAdmin(Deletable):
    list_display = ["name", "user", "created", "last_used"]
