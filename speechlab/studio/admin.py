from django.contrib import admin

from speechlab.common.administration import Deletable, Guarded
from speechlab.studio.models import Consent, Contributor, Invitation, PersonalCode, WordRequest

admin.site.register([Consent, Contributor, PersonalCode], Guarded)
admin.site.register(WordRequest, Deletable)


@admin.register(Invitation)
class InvitationAdmin(Deletable):
    editable = ("label", "expires", "revoked")
    list_display = ["__str__", "study", "expires", "revoked"]
