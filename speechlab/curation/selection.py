"""Which recordings a page is about: the filters that the list, the queue and bulk changes share."""

from datetime import datetime, time, timedelta
from typing import Any

from django import forms
from django.db.models import Q, QuerySet
from django.http import QueryDict
from django.utils import timezone

from recognizer.suspects.reasons import BY_RECOGNITION, FLAG_SEVERITY
from speechlab.corpus.models import Recording, Study
from speechlab.curation.models import Edit
from speechlab.curation.sentences import KINDS

State, Status = Recording.State, Recording.Status
LARGEST_ID = 2**63 - 1
_CURRENT = Q(state=State.READY, superseded=False)
STATUSES = {
    "kept": ("In the dataset", _CURRENT & ~Q(status=Status.REJECTED)),
    "unreviewed": ("Unreviewed", _CURRENT & Q(status=Status.UNREVIEWED)),
    "accepted": ("Accepted by a curator", _CURRENT & Q(status=Status.ACCEPTED)),
    "rejected": ("Rejected", _CURRENT & Q(status=Status.REJECTED)),
    "superseded": ("Replaced by a redo", Q(superseded=True)),
    "pending": ("Not yet processed", Q(state=State.PENDING)),
    "unusable": ("Unusable", Q(state=State.UNUSABLE)),
}
DETAILS = ("speaker", "suspicion__like__speaker")
"""What showing a recording with its reasons reads."""


def _date_field(label: str) -> forms.DateField:
    return forms.DateField(label=label, required=False, widget=forms.DateInput({"type": "date"}))


class Selection(forms.Form):
    q = forms.CharField(label="Search", required=False, max_length=200)
    id = forms.IntegerField(required=False, min_value=1, max_value=LARGEST_ID)
    speaker = forms.IntegerField(required=False, min_value=1, max_value=LARGEST_ID)
    sitting = forms.IntegerField(required=False, min_value=1, max_value=LARGEST_ID)
    change = forms.IntegerField(required=False, min_value=1, max_value=LARGEST_ID)
    word = forms.CharField(required=False, max_length=1000)
    status = forms.ChoiceField(
        required=False, choices=[("", "Any"), *((name, title) for name, (title, _) in STATUSES.items())]
    )
    flag = forms.ChoiceField(
        required=False,
        choices=[("", "Any or none"), ("any", "Any flag"), ("none", "No flag"), *KINDS.items()],
    )
    since = _date_field("From")
    until = _date_field("To")

    def __init__(self, study: Study, query: QueryDict) -> None:
        super().__init__(query, label_suffix="")
        self.study = study
        self.is_valid()
        self.chosen: dict[str, Any] = {name: value for name, value in self.cleaned_data.items() if value}

    @property
    def query(self) -> str:
        """The filters alone, for links."""
        query = QueryDict(mutable=True)
        query.update({name: self.data[name] for name in self.fields if self.data.get(name)})
        return query.urlencode()

    @property
    def narrowed(self) -> bool:
        """By more than the search box."""
        return bool(self.chosen.keys() - {"q"})

    @property
    def by_recognition(self) -> bool:
        return self.chosen.get("flag") in (*BY_RECOGNITION, "any")

    def recordings(self) -> QuerySet[Recording]:
        """Newest first. A filter that cannot be read selects nothing, so it never widens a bulk change."""
        if self.errors:
            return Recording.objects.none()
        conditions = (self._condition(name, value) for name, value in self.chosen.items())
        return Recording.objects.filter(*conditions, study=self.study).order_by("-pk")

    def queue(self) -> QuerySet[Recording]:
        """The suspects that nobody has decided on, worst first."""
        suspects = self.recordings().filter(STATUSES["unreviewed"][1], suspicion__isnull=False)
        return suspects.order_by("-suspicion__score", "pk")

    def _condition(self, name: str, value: Any) -> Q:
        match name:
            case "q":
                return self._search(value)
            case "word":
                return Q(transcript=self._spelt(value))
            case "status":
                return STATUSES[value][1]
            case "flag":
                return _flagged(value)
            case "change":
                return Q(pk__in=Edit.objects.filter(change=value).values("recording"))
            case "since":
                return Q(created__gte=_midnight(value, 0))
            case "until":
                return Q(created__lt=_midnight(value, 1))
        return Q(**{name: value})

    def _spelt(self, text: str) -> str:
        return " ".join(self.study.vocabulary.transcribe(tuple(text.split())) or text.split())

    def _search(self, text: str) -> Q:
        """Every term must be the word, or occur in the speaker's name, the file's path or the reason."""
        condition = Q()
        for term in text.split():
            speakers = self.study.speakers.filter(Q(name__icontains=term) | Q(pseudonym__iexact=term))
            if label := self.study.vocabulary.resolve(term):
                condition &= Q(transcript=label) | Q(speaker__in=speakers.filter(name__iexact=term))
            else:
                written = Q(source_path__icontains=term) | Q(reject_reason__icontains=term)
                condition &= Q(speaker__in=speakers) | written
        return condition | Q(transcript=self._spelt(text))


def _flagged(kind: str) -> Q:
    if kind in FLAG_SEVERITY:
        return Q(flags__contains=kind)
    if kind in KINDS:
        return Q(suspicion__kinds__contains=kind)
    clean = Q(suspicion__isnull=True, flags="")
    return clean if kind == "none" else ~clean


def _midnight(day: Any, days_later: int) -> datetime:
    # Years 1 and 9999 overflow when they are moved to UTC.
    day = min(max(day, datetime(1970, 1, 1).date()), datetime(9000, 1, 1).date())
    return timezone.make_aware(datetime.combine(day + timedelta(days_later), time.min))
