from django.contrib import admin
from django.db import models

from speechlab.common.administration import Deletable, Guarded
from speechlab.studio.models import Completion, Contributor, Invitation, PersonalCode, PromptFile, Translation

admin.site.register([PersonalCode, PromptFile, Translation], Guarded)


@admin.register(Completion, Contributor)
class ContributorAdmin(Guarded):
    def _shown(self) -> list[models.Field]:
        """A contributor is named by their pseudonym, which must never appear beside who they are."""
        return [field for field in super()._shown() if field.name not in ("code", "participant_id")]

    def lookup_allowed(self, lookup: str, value: str, request: object = None) -> bool:
        """A filter in the address would match a code to a pseudonym just as well."""
        return False


@admin.register(Invitation)
class InvitationAdmin(Deletable):
    editable = ("label", "expires", "revoked")
    list_display = ["__str__", "study", "expires", "revoked"]
