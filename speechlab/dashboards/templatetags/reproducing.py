"""`{{ run|exact_command }}` and `{{ run|settings_command }}`."""

from django import template

from speechlab.dashboards.downloads.command import exact_command, settings_command

register = template.Library()
register.filter(exact_command)
register.filter(settings_command)
