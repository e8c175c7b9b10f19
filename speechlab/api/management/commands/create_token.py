from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User
from django.core.management import CommandError

from speechlab.api.models import Token, kept_for
from speechlab.common.commands import InstanceCommand


class Command(InstanceCommand):
    help = "Print a new API token, which has the roles of its user."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username")
        parser.add_argument("--name", default="command line", help="what will use it")
        parser.add_argument("--recogniser", default="", metavar="STUDY/NAME", help="all that it may call")

    def handle(self, **options: Any) -> None:
        if not (user := User.objects.filter(username=options["username"], is_active=True).first()):
            raise CommandError(f"There is no active user {options['username']!r}. createsuperuser makes one.")
        if not 0 < len(options["name"]) <= (longest := Token._meta.get_field("name").max_length or 0):
            raise CommandError(f"A token's name has from 1 to {longest} characters.")
        if (only := options["recogniser"]) and only not in (kept := kept_for(user)):
            raise CommandError(f"{user} can call no recogniser {only!r}. Kept: {', '.join(kept) or 'none'}.")
        self.stdout.write(Token.issue(user, options["name"], only))
