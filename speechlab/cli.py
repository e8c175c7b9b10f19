"""The entry point of `manage.py` and of the installed `speechlab` command."""

import atexit
import gc
import os
import sys

from django.conf import settings
from django.core.management import (
    BaseCommand,
    CommandError,
    ManagementUtility,
    get_commands,
    load_command_class,
)

from speechlab import __version__


class Utility(ManagementUtility):
    def fetch_command(self, subcommand: str) -> BaseCommand:
        if subcommand in ("createsuperuser", "changepassword"):  # like ours, they work on a new data folder
            from speechlab.corpus.commands import migrate

            migrate()
        return super().fetch_command(subcommand)

    def main_help_text(self, commands_only: bool = False) -> str:
        """Our own commands with their descriptions, in place of Django's list of all."""
        if commands_only:
            return super().main_help_text(commands_only)
        own = sorted((name, app) for name, app in get_commands().items() if app.startswith("speechlab."))
        lines = [
            f"  {name:<16} {load_command_class(app, name).help.partition('. ')[0].rstrip('.')}"
            for name, app in own
        ]
        more = "`help COMMAND` gives a command's options, and `help --commands` lists Django's too."
        return "\n".join([f"Usage: {self.prog_name} COMMAND", "", *lines, "", more])


def main() -> None:
    if sys.argv[1:] in (["--version"], ["version"]):
        print(__version__)
        return
    # Loading Django and numba makes many objects and little garbage; at exit, none needs collecting.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "speechlab.settings")
    try:
        settings.INSTALLED_APPS  # noqa: B018 (reading one loads them all)
    except (OSError, ValueError) as error:
        sys.exit(f"A SPEECHLAB_ variable has a value that cannot be used: {error}")
    try:
        Utility().execute()
        sys.stdout.flush()
    except KeyboardInterrupt:
        print("Interrupted. Run the command again to finish.", file=sys.stderr)
        sys.exit(130)
    except BrokenPipeError:  # whoever read the output has gone, as `head` does
        os._exit(141)
    except (CommandError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        os._exit(1)  # at an ordinary exit, Python would try the output again
