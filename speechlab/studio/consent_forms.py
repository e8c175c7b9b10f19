"""The forms that contributors fill in. Every message is the studio's own, so that owners can translate it."""

from typing import Any

from django import forms
from django.utils.translation import gettext, gettext_lazy

from recognizer.data.vocabulary import spelling_key
from speechlab.common import stale_forms
from speechlab.corpus.models import Speaker, Study
from speechlab.studio.models import Invitation, PersonalCode
from speechlab.studio.terms import Terms

DECLINED = ("", gettext_lazy("Prefer not to say"))
GENDERS = {
    "female": gettext_lazy("Female"),
    "male": gettext_lazy("Male"),
    "non-binary": gettext_lazy("Non-binary"),
}
AGES = {
    "teens": gettext_lazy("Under 20"),
    "twenties": "20–29",
    "thirties": "30–39",
    "fourties": "40–49",  # as Common Voice spells it
    "fifties": "50–59",
    "sixties": "60–69",
    "seventies": "70–79",
    "eighties": gettext_lazy("80 or over"),
}
UNUSABLE = dict.fromkeys(
    ("invalid_choice", "max_length", "null_characters_not_allowed"), gettext_lazy("Please check this answer.")
)


def unused_code(study: Study, typed: str) -> PersonalCode:
    """Return the personal code that someone typed. Raise `ValidationError` unless it is still free."""
    # A keyboard may give its own script's digits, or full-width letters.
    letters = "".join(spelling_key(letter) for letter in typed if letter.isalnum()).upper()
    if not (code := study.personal_codes.filter(code=letters).first()):
        raise forms.ValidationError(gettext("This study has no such code. Check it, or leave it empty."))
    if code.contributors.exists():
        raise forms.ValidationError(
            gettext("Someone has already used this code. If that was you, open your private link.")
        )
    return code


class ConsentForm(forms.Form):
    analysis = forms.BooleanField(required=False)
    release = forms.BooleanField(required=False)
    gender = forms.ChoiceField(
        label=gettext_lazy("Gender"),
        choices=[DECLINED, *GENDERS.items()],
        required=False,
        error_messages=UNUSABLE,
    )
    age = forms.ChoiceField(
        label=gettext_lazy("Age"), choices=[DECLINED, *AGES.items()], required=False, error_messages=UNUSABLE
    )
    accent = forms.CharField(
        label=gettext_lazy("Accent or dialect"),
        max_length=60,
        required=False,
        widget=forms.TextInput({"dir": "auto"}),
        error_messages=UNUSABLE,
    )

    def __init__(
        self,
        study: Study,
        data: Any = None,
        *,
        details: Any = None,
        ticked: Any = None,
        checked: bool = False,
    ) -> None:
        """`details` are those already given, and `ticked` the uses already agreed to under these terms.

        With `checked`, the terms say that the words are checked whatever is ticked.
        """
        self.study, self.given, self.terms = study, details or {}, Terms.of(study, checked=checked)
        # A page of the last release names only the version.
        self.outdated = data is not None and (
            data.get("version") != str(study.consent_version)
            or data.get("wording", self.terms.digest) != self.terms.digest
        )
        present = {use: ["on"] if on else [] for use, on in (ticked or {}).items()}
        self.shown = stale_forms.shown(present)
        if data is not None:  # so that a page which stood open does not tick again what was taken back
            data, _ = stale_forms.merged(data, present)
        if self.outdated:  # a tick was an answer to other words
            data = {name: value for name, value in data.items() if name not in ("analysis", "release")}
        super().__init__(data, initial=self.given | (ticked or {}), label_suffix="")
        for detail in set(Speaker.DETAILS) - {*study.details_asked, *self.given}:
            del self.fields[detail]

    @property
    def details(self) -> list[forms.BoundField]:
        return [self[detail] for detail in Speaker.DETAILS if detail in self.fields]

    def clean(self) -> None:
        if self.outdated:
            raise forms.ValidationError(
                gettext("The terms have changed. Please read them before you record more.")
            )
        if not (self.cleaned_data["analysis"] or self.cleaned_data["release"]):
            raise forms.ValidationError(gettext("To take part, tick at least one use of your recordings."))

    def answers(self) -> dict[str, Any]:
        details = self.given | {field.name: self.cleaned_data[field.name] for field in self.details}
        return {
            "analysis": self.cleaned_data["analysis"],
            "release": self.cleaned_data["release"],
            "details": {name: value for name, value in details.items() if value},
            "wording": self.terms.wording,
        }


class JoinForm(ConsentForm):
    own_device = forms.BooleanField(required=False)
    code = forms.CharField(
        label=gettext_lazy("Personal code, if you were given one"),
        help_text=gettext_lazy("It shows the organiser that you have finished. It is never exported."),
        max_length=40,
        required=False,
        widget=forms.TextInput({"autocapitalize": "characters", "spellcheck": "false", "dir": "ltr"}),
        error_messages=UNUSABLE,
    )

    def __init__(self, invitation: Invitation, data: Any = None) -> None:
        super().__init__(study := invitation.study, data, checked=invitation.states_check)
        if not study.personal_codes.exists():
            del self.fields["code"]
        if invitation.shared:
            del self.fields["own_device"]

    def clean_code(self) -> PersonalCode | None:
        typed = self.cleaned_data["code"]
        return unused_code(self.study, typed) if typed else None
