from django.contrib import admin

from speechlab.common.administration import Guarded
from speechlab.jobs.models import Heartbeat, Job

admin.site.register(Heartbeat, Guarded)


@admin.register(Job)
class JobAdmin(Guarded):
    list_display = ["__str__", "queue", "state", "faults", "created", "finished"]
    list_filter = ["state", "queue"]
