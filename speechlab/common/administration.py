"""What every model's page in Django's admin shares. The rules of the site hold there too."""

import json
from typing import Any

from django.contrib import admin
from django.contrib.admin.models import ADDITION, CHANGE, DELETION, LogEntry
from django.contrib.contenttypes.models import ContentType
from django.db import models
from django.http import HttpRequest

SECRET_ENDINGS = ("digest", "seed")
LIST_COLUMNS = 6


class Guarded(admin.ModelAdmin):
    """Read-only except for `editable`, and only for administrators, since it spans every study."""

    editable: tuple[str, ...] = ()
    show_full_result_count = False
    list_per_page = 50
    ordering = ["-pk"]

    def _shown(self) -> list[models.Field]:
        return [field for field in self.opts.concrete_fields if not field.name.endswith(SECRET_ENDINGS)]

    def _large(self) -> list[str]:
        return [f.name for f in self._shown() if isinstance(f, models.JSONField | models.TextField)]

    def get_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [*self.editable, *(field.name for field in self._shown() if field.name not in self.editable)]

    def get_readonly_fields(self, request: HttpRequest, obj: Any = None) -> list[Any]:
        return [field.name for field in self._shown() if field.name not in self.editable]

    def get_list_display(self, request: HttpRequest) -> Any:
        if list(self.list_display) != ["__str__"]:
            return self.list_display
        small = (field for field in self._shown() if field.name not in ("id", *self._large()))
        return ["__str__", *(field.attname for field in small)][:LIST_COLUMNS]

    def get_queryset(self, request: HttpRequest) -> models.QuerySet:
        bulky = (field.name for field in self.opts.concrete_fields if isinstance(field, models.JSONField))
        return super().get_queryset(request).defer(*bulky)

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return getattr(request.user, "is_superuser", False)

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return bool(self.editable) and self.has_view_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        # Workers may have written the other fields since the row was read.
        obj.save(update_fields=form.changed_data if change else None)

    def _log(self, request: HttpRequest, obj: Any, flag: int, message: Any = "") -> Any:
        """By id alone: the admin's log outlives what it describes, and must not keep an erased name."""
        entry = LogEntry(user_id=request.user.pk, object_id=str(obj.pk), action_flag=flag)
        entry.content_type = ContentType.objects.get_for_model(obj)
        entry.object_repr = f"{self.opts.verbose_name} {obj.pk}"
        entry.change_message = json.dumps(message) if message else ""
        entry.save()
        return entry

    def log_addition(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        return self._log(request, obj, ADDITION, message)

    def log_change(self, request: HttpRequest, obj: Any, message: Any) -> Any:
        return self._log(request, obj, CHANGE, message)

    def log_deletions(self, request: HttpRequest, queryset: Any) -> Any:
        return [self._log(request, obj, DELETION) for obj in queryset]


class Deletable(Guarded):
    """A subclass overrides `delete_model` if deleting takes more than removing the row."""

    consequence = ""

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.has_view_permission(request)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        """Django would list every dependent row, and refuse because most of them are read-only."""
        named = [f"{obj}{self.consequence}" for obj in objs]
        refused = {str(obj) for obj in objs if not self.has_delete_permission(request, obj)}
        return named, {self.opts.verbose_name_plural: len(named)}, refused, []

    def delete_queryset(self, request: HttpRequest, queryset: models.QuerySet) -> None:
        for pk in list(queryset.values_list("pk", flat=True)):
            if obj := queryset.filter(pk=pk).first():  # an earlier one may have taken it along
                self.delete_model(request, obj)
