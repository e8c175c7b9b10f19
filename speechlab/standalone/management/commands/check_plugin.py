from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

import speechlab
from recognizer.features import FRONT_ENDS
from recognizer.matchers import MATCHERS
from recognizer.registry import PLUGINS, Part
from recognizer.stages import STAGES
from speechlab.common.commands import PlainCommand

CHECKED = (FRONT_ENDS, STAGES, MATCHERS)


class Command(PlainCommand):
    help = "Run the conformance and leakage checks on a plug-in. It needs no instance."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "name", metavar="NAME", help="a plug-in, or one part with any options, such as knn:k=3"
        )

    def handle(self, **options: Any) -> None:
        from recognizer.corpora.corpus import load_corpus
        from recognizer.evaluation.conformance import check_part

        parts, failed = _parts(options["name"]), 0
        sample = load_corpus(Path(speechlab.__file__).parent / "sample")
        for part in parts:
            self.stdout.write(part.spec)
            for promise, failure in check_part(part, sample):
                self.stdout.write(
                    f"  FAILED  {promise} But {failure}." if failure else f"  passed  {promise}"
                )
                failed += bool(failure)
        if failed:
            raise CommandError(f"{options['name']} failed {failed} of its checks.")


def _parts(name: str) -> list[Part]:
    """Return the parts of the plug-in that has this name, or else those that have it themselves."""
    plugins, code = PLUGINS.load(), name.partition(":")[0].strip().lower()
    if failure := plugins.failures.get(name):
        raise CommandError(f"{failure}.")
    own = plugins.parts.get(name, [])
    parts: list[Part] = [r.parse(part.name) for r in CHECKED for part in own if part in r.parts.values()]
    if parts := parts or [registry.parse(name) for registry in CHECKED if code in registry.parts]:
        return parts
    known = [f"The plug-ins are: {', '.join(plugins.parts) or 'none'}", *plugins.failures.values()]
    raise CommandError(
        f"No plug-in has a feature, stage or matcher under the name {name!r}. {'. '.join(known)}."
    )
