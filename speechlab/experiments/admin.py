from typing import Any

from django.contrib import admin
from django.http import HttpRequest

from speechlab.common.administration import Deletable, Guarded
from speechlab.experiments import runs
from speechlab.experiments.models import (
    FeatureSet,
    ListeningTest,
    Milestone,
    Result,
    Run,
    Score,
    Share,
    Snapshot,
    Step,
    StoredRecogniser,
    Trial,
    Unit,
)

admin.site.register(
    [
        ListeningTest,
        Trial,
        Milestone,
        StoredRecogniser,
        Result,
        Score,
        Share,
        Snapshot,
        Step,
        FeatureSet,
        Unit,
    ],
    Guarded,
)


@admin.register(Run)
class RunAdmin(Deletable):
    editable = ("title",)
    list_display = ["__str__", "study", "status", "automatic", "recordings", "created"]
    list_filter = ["status", "automatic"]
    consequence = ", with its results"

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        """The run as collected goes only with the run that it repeats."""
        return super().has_delete_permission(request) and not (obj and obj.uncurated_of_id)

    def delete_model(self, request: HttpRequest, obj: Run) -> None:
        runs.delete(obj)
