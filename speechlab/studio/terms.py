"""The words that a contributor agrees to, in the language in which they read them."""

from dataclasses import dataclass

from django.utils.translation import gettext

from speechlab.common.tokens import digest
from speechlab.corpus.models import Study
from speechlab.corpus.terms import DEFAULT_CONSENT
from speechlab.studio.pages import in_language

DEFAULT_PARAGRAPHS = DEFAULT_CONSENT.split("\n\n")


def own_consent_text(study: Study) -> str:
    """Return the owner's consent text, or an empty string if they have kept the default."""
    return "" if study.consent_text.split() == DEFAULT_CONSENT.split() else study.consent_text


def translated_consent_text(study: Study) -> str:
    """Return the owner's translation, or else their text with any default paragraphs in it translated."""
    text = in_language(own_consent_text(study)) or DEFAULT_CONSENT
    for paragraph in DEFAULT_PARAGRAPHS:
        text = text.replace(paragraph, in_language(paragraph))
    return text


def check_statement() -> str:
    return gettext(
        "Whatever you tick, a program checks that you said the prompted words. If you came with a "
        "participant id and finish, the organiser keeps that id, even if you withdraw."
    )


@dataclass(frozen=True)
class Terms:
    """Everything that the consent form says. Each choice is a name and its explanation."""

    text: str
    contact: str
    check: str
    """What a paid participant is told of the check of their words. It is empty for anyone else."""
    question: str
    analysis: tuple[str, str]
    release: tuple[str, str]

    @classmethod
    def of(cls, study: Study, *, checked: bool = False) -> "Terms":
        testing = gettext("To test speech recognisers.")
        if study.feedback:
            testing += " " + gettext("I am shown how well I am recognised.")
        publishing = gettext("In a dataset that anyone may download.")
        if study.licence:
            publishing += " " + gettext("Licence: %(licence)s") % {"licence": study.licence}
        return cls(
            text=translated_consent_text(study),
            contact=study.contact and gettext("Contact: %(contact)s") % {"contact": study.contact},
            check=check_statement() if checked else "",
            question=gettext("You may use my recordings for"),
            analysis=(gettext("Analysis in this study"), testing),
            release=(gettext("Public release"), publishing),
        )

    @property
    def wording(self) -> str:
        choices = (f"{name}\n{explanation}" for name, explanation in (self.analysis, self.release))
        return "\n\n".join(filter(None, [self.text, self.contact, self.check, self.question, *choices]))

    @property
    def digest(self) -> str:
        """The form sends this back, so that what is stored is what was on the screen."""
        return digest(self.wording)
