"""`{{ run|exact_command }}` and `{% settings_command run %}`."""

from django import template

from speechlab.dashboards.downloads.command import exact_command, settings_command

register = template.Library()
register.filter(exact_command)
register.simple_tag(settings_command)
