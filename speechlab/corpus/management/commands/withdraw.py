from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.template.defaultfilters import pluralize

from speechlab.common.commands import InstanceCommand
from speechlab.corpus import admission, consent, erasure
from speechlab.corpus.commands import find_study
from speechlab.corpus.models import Speaker


class Command(InstanceCommand):
    help = "Erase a speaker for good, with their recordings and everything made from them."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("speaker", help="their name, in any case, or their pseudonym")
        parser.add_argument("--study", required=True, metavar="SLUG")
        parser.add_argument("--no-input", "--noinput", action="store_true", help="do not ask to confirm")

    def handle(self, speaker: str, **options: Any) -> None:
        study = find_study(options["study"])
        person = admission.identify(study, speaker)
        if not person.pk and admission.withdrawn_names(study, [speaker]):
            erasure.remove_traces(study_id=study.pk, withdrawal=True)
            self.stdout.write(f"{speaker} has already withdrawn from {study}.")
        elif person.pk or consent.history(person).exists():
            self._withdraw(person, confirm=not options["no_input"])
        else:
            raise CommandError(f"{study} has no speaker {speaker!r}. Nothing was erased.")
        if waiting := erasure.unfinished().first():
            self.stderr.write(
                f"Not every trace is gone yet, and the workers will keep trying. {waiting.error}"
            )

    def _withdraw(self, person: Speaker, *, confirm: bool) -> None:
        count = erasure.recordings_of(person).count()
        names = ", ".join(map(str, [person, *(person.merged.all() if person.pk else ())]))
        what = f"{names}, with {count:,} recording{pluralize(count)}"
        if confirm and not self._confirmed(f"This erases {what}. It cannot be undone. Type yes to go on: "):
            raise CommandError("Nothing was erased. To erase without being asked, add --no-input.")
        others = [other for other in admission.namesakes(person) if other.merged_into_id != person.pk]
        erasure.withdraw(person)
        self.stdout.write(f"Erased {what}.")
        for other in {*others, *filter(None, [person.merged_into])}:
            self.stderr.write(
                f"{other} may be the same person, and was kept. Their pseudonym is {other.pseudonym}."
            )

    def _confirmed(self, question: str) -> bool:
        self.stderr.write(question, ending="")
        self.stderr.flush()
        try:
            return input().strip().lower() == "yes"
        except EOFError:
            return False
