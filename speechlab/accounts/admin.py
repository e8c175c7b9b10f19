from django.contrib import admin

from speechlab.accounts.models import SetupLink
from speechlab.common.administration import Deletable

admin.site.register(SetupLink, Deletable)
admin.site.site_header = admin.site.site_title = "SpeechLab administration"
