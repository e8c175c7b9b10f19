"""The texts that an owner can record, for contributors who do not read."""

from dataclasses import dataclass

from django.utils.translation import gettext

from speechlab.corpus.models import Study
from speechlab.studio.languages.catalogue import Catalogue, activated
from speechlab.studio.pages import in_language
from speechlab.studio.terms import Terms, check_statement

HINTS = ("clipped", "silent", "noisy", "cut-off", "nothing")
"""The readings that the recorder plays by itself, named as its detector names the problems."""


@dataclass(frozen=True)
class Reading:
    heading: str
    text: str


def readings_in(study: Study, catalogue: Catalogue) -> dict[str, Reading]:
    """Return each text that can have a spoken version, by its name and in the order of a visit."""
    with activated(catalogue):
        terms = Terms.of(study)
        steps = gettext(
            "Find a quiet spot. Say each prompt once, in your normal voice. The next one comes by itself."
        )
        link = gettext(
            "It brings you back on any device, to go on, listen or withdraw. Save it and keep it to "
            "yourself: nobody can make you a new one."
        )
        return {
            "instructions": Reading("Instructions", f"{in_language(study.instructions)}\n{steps}".strip()),
            "terms": Reading("Terms", f"{terms.text}\n{terms.contact}".strip()),
            "check": Reading("For a paid crowd", check_statement()),
            "analysis": Reading("Consent to analysis", "\n".join(terms.analysis)),
            "release": Reading("Consent to public release", "\n".join(terms.release)),
            "own_device": Reading("Whose device it is", gettext("This is my own device: remember me on it")),
            "private_link": Reading("The private link", f"{gettext('Your private link')}\n{link}"),
            "who": Reading("Who is there", gettext("Are you the person who last recorded on this device?")),
            "clipped": Reading(
                "Too loud",
                gettext("That was too loud for the microphone. Move back a little and say it again."),
            ),
            "silent": Reading(
                "Too faint", gettext("That was too faint to hear. Come closer and say it again.")
            ),
            "noisy": Reading(
                "Too noisy",
                gettext("The room was almost as loud as your voice. Come closer and say it again."),
            ),
            "cut-off": Reading("Cut off", gettext("Part of that was cut off. Please say it again.")),
            "nothing": Reading("Nothing heard", gettext("Nothing heard yet. Speak up or come closer.")),
            "another_day": Reading(
                "The end of a sitting",
                gettext("That is all for today. Please come back on another day, through your private link."),
            ),
            "finished": Reading("The end", gettext("You have finished. Thank you!")),
        }
