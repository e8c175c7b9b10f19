from typing import Any

from django import forms

from recognizer.reduction import systems
from recognizer.systems.conditions import DISTORTIONS
from speechlab.corpus.models import Study
from speechlab.corpus.source import noise_names


class ReductionForm(forms.Form):
    noise = forms.MultipleChoiceField(
        label="Noises",
        widget=forms.CheckboxSelectMultiple,
        error_messages={"required": "Choose at least one noise."},
    )
    matcher = forms.CharField(
        initial=systems.MATCHER, help_text="Such as hmm (hidden Markov models) or dtw (time warping)."
    )
    protocol = forms.CharField(
        help_text="Such as loso:folds=5 (leave speakers out in 5 folds) or split:5 (test the first 5 takes)."
    )

    def __init__(self, study: Study, data: Any = None) -> None:
        uploaded = list(study.noises.values_list("name", flat=True)[:4])
        several = study.recordings.analysable().values("speaker").distinct()[:2].count() > 1
        generated = [name for name in systems.NOISE if several or name != "babble"]
        initial = {"noise": uploaded or generated, "protocol": systems.PROTOCOL if several else "split:1"}
        super().__init__(data, initial=initial, label_suffix="")
        noises = [name for name in noise_names(study) if name not in DISTORTIONS]
        self.fields["noise"].choices = [(name, name) for name in noises]  # type: ignore[attr-defined]
