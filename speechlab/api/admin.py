from django.contrib import admin

from speechlab.api.models import Token
from speechlab.common.administration import Deletable


@admin.register(Token)
class TokenAdmin(Deletable):
    list_display = ["name", "user", "created", "last_used"]
