from django.contrib import admin

from speechlab.common.administration import Deletable
from speechlab.dashboards.models import Sweep


@admin.register(Sweep)
class SweepAdmin(Deletable):
    editable = ("title",)
    consequence = " (its runs stay)"
