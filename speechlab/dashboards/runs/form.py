"""The form for a new run. Its choices and options come from the registries."""

import math
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import product
from typing import Any

from django import forms

from recognizer.audio.endpoints import ENDPOINTERS
from recognizer.errors import RecognizerError, SpecError
from recognizer.evaluation.description import CHANNEL_NAMES
from recognizer.evaluation.protocols import DEFAULT_PROTOCOL, PROTOCOLS
from recognizer.evaluation.settings import CORE, Settings
from recognizer.features import FRONT_ENDS
from recognizer.matchers import MATCHERS
from recognizer.registry import Registry, spelt
from recognizer.stages import STAGES
from recognizer.systems.conditions import CHANNELS, read_level
from recognizer.systems.recipes import DEFAULT_FEATURE, DEFAULT_MATCHER, PRESETS, RECOMMENDED
from speechlab.corpus.models import Study
from speechlab.corpus.source import noise_names
from speechlab.dashboards.runs import options
from speechlab.experiments.models import Run
from speechlab.experiments.sizing import Size, size_of

MOST_RUNS = 20
MOST_TEXT = 50_000
KINDS: dict[str, Registry] = {
    "features": FRONT_ENDS,
    "stages": STAGES,
    "matchers": MATCHERS,
    "protocol": PROTOCOLS,
    "endpoints": ENDPOINTERS,
}
SINGLE = ("protocol", "endpoints")


@dataclass(frozen=True)
class Choice:
    """A radio button or check box, with the fields that choosing it reveals."""

    value: str
    title: str
    summary: str
    chosen: bool
    fields: list[forms.BoundField]
    code: str = ""
    """What commands and typed settings call it."""


PUBLISHED = tuple(name for name, preset in PRESETS.items() if preset.protocol)
FAMILIES = tuple(name for name in PRESETS if name not in PUBLISHED)
TEACHING = ("adapted", *PUBLISHED)
"""The recipes that the form keeps out of a newcomer's way."""


def _in_words(settings: Settings) -> str:
    systems = [system for system, _ in settings.setups()]
    features = ", ".join(dict.fromkeys(system.features_title for system in systems))
    return f"{features} × {', '.join(dict.fromkeys(system.matcher_title for system in systems))}"


@cache
def recipes() -> dict[str, tuple[str, str]]:
    """Return the title and summary of everything that can be tested, by the name of its radio button."""
    found = {name: (f"The {name} recipe", PRESETS[name].summary) for name in FAMILIES}
    found["core"] = "The core grid", f"Every pair of {_in_words(CORE)}."
    for name in PUBLISHED:
        protocol = PROTOCOLS.parse(PRESETS[name].protocol).full_title
        found[name] = PRESETS[name].title, f"As published: {_in_words(Settings(preset=name))}; {protocol}."
    return found | {
        "own": ("My own choice", "Any features, stages and matchers, with a sweep over any option.")
    }


def _lines(example: str) -> forms.CharField:
    widget = forms.Textarea({"rows": 2, "placeholder": example, "spellcheck": "false"})
    return forms.CharField(
        label="Or as text, one a line", required=False, max_length=MOST_TEXT, widget=widget
    )


def _ticks(label: str, **details: Any) -> forms.MultipleChoiceField:
    return forms.MultipleChoiceField(
        label=label, required=False, widget=forms.CheckboxSelectMultiple, **details
    )


class RunForm(forms.Form):
    """Once valid, `planned` holds a run for each protocol and endpointer, unsaved, and `size` their size."""

    published, teaching = PUBLISHED, TEACHING
    question = forms.CharField(required=False, widget=forms.HiddenInput)
    recipe = forms.ChoiceField(initial=RECOMMENDED)
    more_features = _lines("etsi-afe+hlda:dims=9+vq:bits=22")
    more_matchers = _lines("dtw:metric=euclidean,band=10")
    unstaged = forms.BooleanField(label="Also test each feature without stages", required=False, initial=True)
    noise = _ticks("Test under these conditions")
    snr = forms.CharField(
        label="SNRs in dB",
        required=False,
        max_length=500,
        help_text="Empty for clean, 20, 15, 10, 5, 0 and -5. A room, a call and clipping have no SNR.",
    )
    training_noise = _ticks("Train under these conditions")
    channel = forms.ChoiceField(
        choices=[(name, CHANNEL_NAMES.get(name, name)) for name in CHANNELS], required=False
    )
    speakers = forms.TypedMultipleChoiceField(coerce=int, required=False)
    release: forms.ModelChoiceField = forms.ModelChoiceField(
        None, required=False, empty_label="The dataset as it is now"
    )
    seed = forms.IntegerField(required=False, initial=0, min_value=0, max_value=2**31 - 1)
    title = forms.CharField(required=False, max_length=150)

    def __init__(self, study: Study, data: Any = None, initial: dict[str, Any] | None = None) -> None:
        super().__init__(data, initial=initial, label_suffix="")
        self.study = study
        self.planned: list[Run] = []
        self.size: Size | None = None
        fields: dict[str, Any] = self.fields
        fields["recipe"].choices = [(name, title) for name, (title, _) in recipes().items()]
        fields["release"].queryset = study.releases.order_by("-pk")
        fields["speakers"].choices = study.speakers.order_by("name").values_list("pk", "name")
        noises = noise_names(study)
        fields["noise"].choices = fields["training_noise"].choices = [(name, name) for name in noises]
        first = {"features": [DEFAULT_FEATURE], "matchers": [DEFAULT_MATCHER], "protocol": DEFAULT_PROTOCOL}
        for kind, registry in KINDS.items():
            field = forms.ChoiceField if kind in SINGLE else forms.MultipleChoiceField
            codes = [(name, name) for name in registry.parts]
            fields[kind] = field(choices=codes, required=False, initial=first.get(kind))
            for name, part in registry.parts.items():
                fields |= {f"{kind}.{name}.{o.name}": options.field_for(o) for o in part.options()}
        for name, stage in STAGES.parts.items():
            fields[f"stages.{name}.place"] = forms.IntegerField(
                label="place in the chain", min_value=1, initial=1 + stage.after_derivatives, required=False
            )

    def choices(self) -> dict[str, list[Choice]]:
        """Return what the template lists for each kind of part."""
        recipe = self["recipe"].value()
        offered = [Choice(name, *text, name == recipe, []) for name, text in recipes().items()]
        found = {
            "recipe": [choice for choice in offered if choice.value not in TEACHING],
            "teaching": [choice for choice in offered if choice.value in TEACHING],
        }
        for kind, registry in KINDS.items():
            chosen = [self[kind].value()] if kind in SINGLE else self[kind].value() or []
            found[kind] = [
                Choice(
                    name,
                    part.title,
                    part.summary(),
                    name in chosen,
                    self._fields_of(kind, name),
                    name,
                )
                for name, part in registry.parts.items()
            ]
        own = Choice("", "The recipe's own", "Usually adaptive.", not self["endpoints"].value(), [])
        return found | {"endpoints": [own, *found["endpoints"]]}

    def _fields_of(self, kind: str, name: str) -> list[forms.BoundField]:
        return [self[key] for key in self.fields if key.startswith(f"{kind}.{name}.")]

    def speaker_choices(self) -> list[tuple[int, str, bool]]:
        chosen = set(map(str, self["speakers"].value() or ()))
        offered = self.study.speakers.filter(merged_into=None, consent_analysis=True).order_by("name")
        return [(pk, name, str(pk) in chosen) for pk, name in offered.values_list("pk", "name")]

    def problems(self) -> list[str]:
        """Return every error, for the panel beside the Start button."""
        return [
            message if name == "__all__" else f"{self[name].label}: {message}"
            for name, messages in self.errors.items()
            for message in map(str, messages)
        ]

    def clean(self) -> None:
        if self.errors:
            return
        chosen = self.cleaned_data
        try:
            self.planned = [self._run(settings) for settings in self._settings(chosen)]
            self.size = size_of(self.planned)
        except RecognizerError as error:
            raise forms.ValidationError(f"This cannot run: {error}.") from error

    def _run(self, settings: Settings) -> Run:
        chosen = self.cleaned_data
        return Run(
            study=self.study,
            settings_json=vars(settings),
            speaker_ids=chosen["speakers"],
            release=chosen["release"],
        )

    def _settings(self, chosen: dict[str, Any]) -> list[Settings]:
        common = {
            "noise": chosen["noise"],
            "snr": [
                read_level(level) for level in re.findall(r"[^\s,;]+", re.sub("(?i)db", "", chosen["snr"]))
            ],
            "training_noise": chosen["training_noise"],
            "channel": chosen["channel"] or "none",
            "seed": chosen["seed"] or 0,
        }
        if chosen["recipe"] in PUBLISHED:
            return [Settings(preset=chosen["recipe"], **common)]
        if chosen["recipe"] == "core":
            common |= {"features": CORE.features, "matchers": CORE.matchers}
        elif chosen["recipe"] in FAMILIES:
            common |= {"preset": chosen["recipe"]}
        elif chosen["recipe"] == "own":
            common |= {"features": self._features(), "matchers": self._matchers()}
        protocols = self._specs("protocol", chosen["protocol"] or DEFAULT_PROTOCOL)
        endpointers: Any = self._specs("endpoints", chosen["endpoints"]) if chosen["endpoints"] else [None]
        if (count := len(protocols) * len(endpointers)) > MOST_RUNS:
            raise SpecError(f"each protocol setting is a run, and a sweep takes {MOST_RUNS}, not {count}")
        return [Settings(protocol=p, endpoints=e, **common) for p, e in product(protocols, endpointers)]

    def _specs(self, kind: str, name: str) -> list[str]:
        part, values = KINDS[kind].parts[name], {}
        try:
            for option in part.options():
                key = f"{kind}.{name}.{option.name}"
                given = self.fields[key].values(self.cleaned_data[key])  # type: ignore[attr-defined]
                values[option.name] = list(dict.fromkeys(given)) or [option.default]
            return options.specs(part, values)
        except SpecError as error:
            raise SpecError(f"{KINDS[kind].kind} {name}: {error}") from None

    def _ticked(self, kind: str) -> list[str]:
        return [spec for name in self.cleaned_data[kind] for spec in self._specs(kind, name)]

    def _typed(self, kind: str) -> list[str]:
        return list(filter(None, map(str.strip, self.cleaned_data[f"more_{kind}"].splitlines())))

    def _features(self) -> list[str]:
        """Stages in the same place are alternatives, and those in different places follow each other."""
        places: defaultdict[tuple[bool, int], list[str]] = defaultdict(list)
        for name in self.cleaned_data["stages"]:
            place = self.cleaned_data[f"stages.{name}.place"] or 1
            places[STAGES.parts[name].after_derivatives, place] += self._specs("stages", name)
        if not (bare := self._ticked("features") + self._typed("features")):
            raise SpecError("choose at least one feature")
        links = [bare, *(places[place] for place in sorted(places))]
        options.check_count(math.prod(map(len, links)))
        return bare * self.cleaned_data["unstaged"] + list(map("+".join, product(*links)))

    def _matchers(self) -> list[str]:
        matchers = self._ticked("matchers") + self._typed("matchers")
        if not matchers and self.cleaned_data["features"]:  # a typed preset brings its own
            raise SpecError("choose at least one matcher")
        return matchers


def initial_like(run: Run) -> dict[str, Any]:
    """Return the form's values that would start this run again."""
    settings = run.settings
    initial: dict[str, Any] = {
        "recipe": "own",
        "noise": settings.noise,
        "snr": " ".join("clean" if level is None else str(level) for level in settings.snr),
        "training_noise": settings.training_noise,
        "channel": settings.channel,
        "seed": settings.seed,
        "speakers": run.speaker_ids,
        "release": run.release_id,
    }
    named = (*filter(None, [settings.preset]), *settings.features)
    features, matchers = named or (DEFAULT_FEATURE,), settings.matchers
    if not matchers and len(features) == 1 and (family := (*named, RECOMMENDED)[0]) in FAMILIES:
        initial["recipe"] = family
    elif (features, matchers) == (CORE.features, CORE.matchers):
        initial["recipe"] = "core"
    elif (
        len(features) == 1
        and features[0] in PUBLISHED
        and not (matchers or settings.protocol or settings.endpoints)
    ):
        initial["recipe"] = features[0]
    else:
        matchers = matchers or (DEFAULT_MATCHER,) * any(name in FRONT_ENDS.parts for name in features)
        for kind, specs in (("features", features), ("matchers", matchers)):
            initial[kind] = [spec for spec in specs if spec in KINDS[kind].parts]
            initial[f"more_{kind}"] = "\n".join(spec for spec in specs if spec not in initial[kind])
    for kind in SINGLE:
        with suppress(SpecError):  # none was given, or the part has since been removed
            part = KINDS[kind].parse(getattr(settings, kind) or "")
            initial[kind] = part.name
            initial |= {f"{kind}.{part.name}.{o.name}": spelt(getattr(part, o.name)) for o in part.options()}
    return initial
