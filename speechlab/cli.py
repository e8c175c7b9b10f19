"""The entry point of `manage.py` and of the installed `speechlab` command."""

import atexit
import gc
import os
import sys
from pathlib import Path

from django.conf import settings
from django.core.management import (
    BaseCommand,
    CommandError,
    CommandParser,
    ManagementUtility,
    find_commands,
    get_commands,
    handle_default_options,
    load_command_class,
)

from speechlab import __version__

STANDALONE = find_commands(str(Path(__file__).parent / "standalone" / "management"))
REUSED_BYTES = 16 << 20


class Utility(ManagementUtility):
    def fetch_command(self, subcommand: str) -> BaseCommand:
        if subcommand in ("createsuperuser", "changepassword"):  # like ours, they work on a new data folder
            from speechlab.common.commands import migrate

            migrate()
        command = super().fetch_command(subcommand)
        gc.freeze()  # What is loaded by now stays, so no collection, here or in a fork, need visit it.
        gc.enable()
        return command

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


def _load_settings(arguments: list[str]) -> None:
    """Load the settings that `--settings` names, or ours, or none for a command that needs no instance."""
    parser = CommandParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--settings")
    parser.add_argument("--pythonpath")
    options, words = parser.parse_known_args(arguments)
    handle_default_options(options)
    command = next((word for word in words if word != "help"), None)
    if command in STANDALONE and not options.settings:
        settings.configure(INSTALLED_APPS=["speechlab.standalone"], USE_I18N=False)
        return
    module = os.environ.setdefault("DJANGO_SETTINGS_MODULE", "speechlab.settings")
    try:
        settings.INSTALLED_APPS  # noqa: B018 (reading one loads them all)
    except ImportError as error:
        sys.exit(f"The settings module {module} cannot be imported: {error}")
    except (OSError, ValueError) as error:
        sys.exit(f"A SPEECHLAB_ variable has a value that cannot be used: {error}")


def main() -> None:
    if sys.argv[1:] in (["--version"], ["version"]):
        print(__version__)
        return
    # Loading Django and numba makes many objects and little garbage; at exit, none needs collecting.
    gc.disable()
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # glibc keeps freed blocks as large as the largest so far, where it would fault each one in again.
    bytes(REUSED_BYTES)
    try:
        _load_settings(sys.argv[1:])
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
