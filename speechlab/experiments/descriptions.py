"""What a result's numbers were measured on, in words. Pages, links, captions and file names all use it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import PurePath

from django.utils.text import capfirst, slugify

from recognizer.evaluation.figures.charts import Caption
from recognizer.evaluation.wording import counted
from recognizer.systems.conditions import NO_NOISE, condition_name
from recognizer.systems.recipes import DEFAULT_ENDPOINTS, PRESETS
from speechlab.experiments.models import Result, Run
from speechlab.experiments.results import partial_among, speaker_counts, unadapted_of

AS_CURATED, ADAPTED = "dataset as curated", "adapted to each test speaker"
CHANNEL_NAMES = {
    "g712": "G.712 telephone channel",
    "mirs": "tested through the MIRS telephone channel, trained through G.712",
}
LONGEST_TRAIT, LONGEST_STEM = 48, 220
"""The characters that one trait, and all of them together, may take of a file's name."""


@dataclass(frozen=True)
class Description:
    """Each trait is a phrase. It is empty if it does not apply, or if the results described differ in it."""

    system: str = ""
    protocol: str = ""
    endpoints: str = ""
    noise: str = ""
    channel: str = ""
    training_noise: str = ""
    adapted: str = ""
    speakers: str = ""
    dataset: str = ""
    partial: str = ""
    source: str = ""
    """The study and the run."""

    def __str__(self) -> str:
        return capfirst("; ".join(filter(None, [self.system, self.conditions])))

    @property
    def phrases(self) -> tuple[str, ...]:
        """Every field, from the system to the source."""
        return tuple(vars(self).values())

    @property
    def traits(self) -> list[str]:
        """The phrases that say how the system was tested."""
        return list(filter(None, self.phrases[1:-1]))

    @property
    def conditions(self) -> str:
        return "; ".join(self.traits)

    @property
    def caption(self) -> Caption:
        """The description for a file, whose name leaves out what goes without saying."""
        usual = NO_NOISE, AS_CURATED
        own = replace(
            self,
            speakers="" if self.speakers.startswith("all ") else self.speakers,
            channel=next((code for code, name in CHANNEL_NAMES.items() if name == self.channel), ""),
            adapted=self.adapted and "adapted",
            partial=self.partial and "partial",
        )
        named = [self.source, self.system, *(trait for trait in own.traits if trait not in usual)]
        stem = _slug(" ".join(_slug(trait, LONGEST_TRAIT) for trait in named), LONGEST_STEM)
        return Caption(f"{self} ({self.source})" if self.source else str(self), stem)

    def covers(self, caption: Caption | None) -> bool:
        """Say whether a figure's caption would only repeat this description, or its conditions."""
        repeats = str(self), capfirst(self.conditions)
        return caption is None or caption.text.rpartition(" (")[0] in repeats


def describe(result: Result, speaker: tuple[int, str] | None = None) -> Description:
    """Describe one result, or the part of it that belongs to a speaker, who is given by id and name.

    An adapted result's description holds the unadapted WER, so that the two figures always travel together.
    """
    (description,) = describe_each([result])
    description = replace(description, source=f"{description.source}, result {result.position + 1}")
    if speaker:
        description = replace(description, speakers=f"speaker {speaker[1]}")
    if other := unadapted_of(result):
        words, errors = speaker_counts(other, speaker[0]) if speaker else (other.words, other.errors)
        if words:
            description = replace(description, adapted=f"{ADAPTED} (WER unadapted: {errors / words:.2%})")
    return description


def describe_together(results: Sequence[Result], speaker: tuple[int, str] | None = None) -> Description:
    """Describe the results of one table or chart as a whole. `labels` gives what is left to say of each."""
    if len(results) == 1:
        return describe(results[0], speaker)
    shared = in_common(results)
    return replace(shared, speakers=f"speaker {speaker[1]}") if speaker else shared


def in_common(results: Sequence[Result]) -> Description:
    """Keep the traits that all the results share, and nothing that belongs to one of them."""
    columns = zip(*(each.phrases for each in describe_each(results)), strict=True)
    shared = Description(*(column[0] if len(set(column)) == 1 else "" for column in columns))
    runs = sorted({result.run_id for result in results})
    if len(runs) < 2:
        return shared
    numbers = f"{runs[0]} and {runs[1]}" if len(runs) == 2 else f"{runs[0]} to {runs[-1]}"
    return replace(shared, source=f"{results[0].run.study.slug}, runs {numbers}")


def differences(results: Sequence[Result]) -> list[str]:
    """Say for each result, in brackets, what sets it apart from the others besides its system."""
    described = describe_each(results)
    traits = [each.phrases[1:-1] for each in described]
    varies = [len(set(column)) > 1 for column in zip(*traits, strict=True)]
    own = [
        [
            short
            for trait, shown in zip(row, varies, strict=True)
            if shown and (short := _short(trait, result))
        ]
        for row, result in zip(traits, results, strict=True)
    ]
    distinct = {(each.system, *told) for each, told in zip(described, own, strict=True)}
    if len(distinct) < len(results) and len({result.run_id for result in results}) > 1:
        own = [[*told, f"run {result.run_id}"] for told, result in zip(own, results, strict=True)]
    return [f" ({'; '.join(told)})" if told else "" for told in own]


def labels(results: Sequence[Result]) -> list[str]:
    """Name each result so that it can be told from the others."""
    return [system_name(r) + rest for r, rest in zip(results, differences(results), strict=True)]


def system_name(result: Result) -> str:
    """Name the system. One that only stands beside an adapted recipe is named after that recipe."""
    if not result.asked:
        adapted = result.run.results.filter(unadapted=result.position).exclude(recipe="")
        if recipe := adapted.values_list("recipe", flat=True).first():
            return f"{PRESETS[recipe].title} without adaptation"
    return result.parsed_system.title


def noise_name(result: Result) -> str:
    return condition_name(result.noise, result.snr)


def describe_each(results: Sequence[Result]) -> list[Description]:
    """Describe many results at the cost of a few queries, without their unadapted figures."""
    partial, of_run = partial_among(results), cache(_describe_run)
    return [
        replace(
            of_run(result.run),
            system=system_name(result),
            protocol=result.parsed_protocol.full_title,
            endpoints=_endpoints(result),
            noise=noise_name(result),
            adapted=ADAPTED if result.uses_speaker else "",
            partial=f"partial: {counted(result.tested, 'recording')} tested" if result in partial else "",
        )
        for result in results
    ]


def _describe_run(run: Run) -> Description:
    settings, count = run.settings, run.snapshots.count()
    noises = " and ".join(PurePath(name).name for name in settings.training_noise)
    if run.speaker_ids or (run.uncurated_of and run.uncurated_of.speaker_ids):
        speakers = counted(count, "chosen speaker")
    else:
        speakers = f"all {count:,} speakers" if count > 1 else counted(count, "speaker")
    if run.uncurated_of_id:
        dataset = "dataset as collected"
    else:
        dataset = f"release {run.release}" if run.release else AS_CURATED
    return Description(
        channel="" if settings.channel == "none" else CHANNEL_NAMES.get(settings.channel, settings.channel),
        training_noise=f"trained in {noises} noise" if noises else "",
        speakers=speakers,
        dataset=f"{dataset}, synthetic speech" if run.study.synthetic else dataset,
        source=f"{run.study.slug}, run {run.pk}",
    )


def _short(trait: str, result: Result) -> str:
    """Shorten a trait for a label, where the adapted recipe's name already says that it adapts."""
    if trait != ADAPTED:
        return trait
    return "" if result.recipe == "adapted" else "adapted"


def _endpoints(result: Result) -> str:
    """Name the endpointer unless it is the default, or a recipe's own choice."""
    if not result.run.settings.endpoints and result.recipe:
        return ""
    return "" if result.endpoints == DEFAULT_ENDPOINTS else result.parsed_system.endpointer.full_title


def _slug(text: str, longest: int) -> str:
    """Make text safe for a file's name. A long one loses its middle, since its end often tells it apart."""
    slug = slugify(re.sub(r"[.=:,]", " ", text.replace("−", "minus ")), allow_unicode=True)
    return slug if len(slug) <= longest else f"{slug[: longest // 2]}-{slug[-longest // 2 :]}"
