"""What a result's numbers were measured on, in words. Pages, links, captions and file names all use it."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath

from recognizer.evaluation.figures.charts import Caption
from recognizer.evaluation.provenance import AS_CURATED
from recognizer.evaluation.result import Result, SpeakerKey
from recognizer.evaluation.wording import capitalised, counted
from recognizer.systems.conditions import NO_NOISE
from recognizer.systems.recipes import DEFAULT_ENDPOINTS, PRESETS

ADAPTED, STALE = "adapted to each test speaker", "out of date"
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
    stale: str = ""
    source: str = ""
    """The study and the run."""

    def __str__(self) -> str:
        return capitalised("; ".join(filter(None, [self.system, self.conditions])))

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
            stale="",
        )
        named = [self.source, self.system, *(trait for trait in own.traits if trait not in usual)]
        stem = _slug(" ".join(_slug(trait, LONGEST_TRAIT) for trait in named), LONGEST_STEM)
        return Caption(f"{self} ({self.source})" if self.source else str(self), stem)

    def covers(self, caption: Caption | None) -> bool:
        """Say whether a figure's caption would only repeat this description, or its conditions."""
        repeats = str(self), capitalised(self.conditions)
        return caption is None or caption.text.rpartition(" (")[0] in repeats


def describe(result: Result, speaker: tuple[SpeakerKey, str] | None = None) -> Description:
    """Describe one result, or the part of it that belongs to a speaker, who is given by key and name.

    An adapted result's description holds the unadapted WER, so that the two figures always travel together.
    """
    description = _describe(result)
    description = replace(description, source=f"{description.source}, result {result.position + 1}")
    if speaker:
        description = replace(description, speakers=f"speaker {speaker[1]}")
    if result.unadapted:
        words, errors, _ = result.unadapted.counts_of(speaker[0] if speaker else None)
        if words:
            description = replace(description, adapted=f"{ADAPTED} (WER unadapted: {errors / words:.2%})")
    return description


def describe_together(
    results: Sequence[Result], speaker: tuple[SpeakerKey, str] | None = None
) -> Description:
    """Describe the results of one table or chart as a whole. `labels` gives what is left to say of each."""
    if len(results) == 1:
        return describe(results[0], speaker)
    shared = in_common(results)
    return replace(shared, speakers=f"speaker {speaker[1]}") if speaker else shared


def in_common(results: Sequence[Result]) -> Description:
    """Keep the traits that all the results share, and nothing that belongs to one of them."""
    columns = zip(*(_describe(result).phrases for result in results), strict=True)
    shared = Description(*(column[0] if len(set(column)) == 1 else "" for column in columns))
    runs = sorted({result.dataset.run for result in results})
    if len(runs) < 2:
        return shared
    numbers = f"{runs[0]} and {runs[1]}" if len(runs) == 2 else f"{runs[0]} to {runs[-1]}"
    return replace(shared, source=f"{results[0].dataset.study}, runs {numbers}")


def differences(results: Sequence[Result]) -> list[str]:
    """Say for each result, in brackets, what sets it apart from the others besides its system."""
    described = list(map(_describe, results))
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
    if len(distinct) < len(results) and len({result.dataset.run for result in results}) > 1:
        own = [[*told, f"run {result.dataset.run}"] for told, result in zip(own, results, strict=True)]
    return [f" ({'; '.join(told)})" if told else "" for told in own]


def labels(results: Sequence[Result]) -> list[str]:
    """Name each result so that it can be told from the others."""
    return [r.title + rest for r, rest in zip(results, differences(results), strict=True)]


def contrast(first: Result, second: Result) -> tuple[str, str] | None:
    """Say what sets the conditions of each of two results apart, or return None if nothing does.

    Training that happened elsewhere is unknown, so then only the sound of the tests can differ.
    """

    def conditions(result: Result) -> list[str]:
        own = _describe(result)
        sound = [own.noise, own.channel or "no telephone channel"]
        if not (first.protocol and second.protocol):
            return sound
        return [own.protocol, *sound, own.training_noise or "trained on clean speech", own.dataset]

    differing = [
        pair for pair in zip(conditions(first), conditions(second), strict=True) if pair[0] != pair[1]
    ]
    a, b = ("; ".join(pair[side] for pair in differing) for side in (0, 1))
    return (a, b) if differing else None


def protocol_title(result: Result) -> str:
    return result.protocol.full_title if result.protocol else result.origin.training


def _describe(result: Result) -> Description:
    acoustics, dataset = result.acoustics, result.dataset
    noises = " and ".join(PurePath(name).name for name in acoustics.training_noise)
    return Description(
        system=result.title,
        protocol=protocol_title(result),
        endpoints=_endpoints(result),
        noise=acoustics.title,
        channel=""
        if acoustics.channel == "none"
        else CHANNEL_NAMES.get(acoustics.channel, acoustics.channel),
        training_noise=f"trained in {noises} noise" if noises else "",
        adapted=ADAPTED if result.adapted else "",
        speakers=_speakers(result),
        dataset=f"{dataset.name}, synthetic speech" if dataset.synthetic else dataset.name,
        partial=f"partial: {counted(result.tested, 'recording')} tested" if result.partial else "",
        stale=STALE if dataset.stale else "",
        source=f"{dataset.study}, run {dataset.run}",
    )


def _speakers(result: Result) -> str:
    """Count the speakers who were really tested."""
    dataset = result.dataset
    everyone = counted(dataset.speakers, "chosen speaker" if dataset.chosen else "speaker")
    if result.speakers_tested < dataset.speakers:
        return f"{result.speakers_tested:,} of {everyone}"
    return everyone if dataset.chosen or dataset.speakers < 2 else f"all {everyone}"


def _short(trait: str, result: Result) -> str:
    """Shorten a trait for a label, leaving out what is usual and what the adapted preset's name says."""
    if trait == ADAPTED:
        return "" if result.system and result.system.preset == "adapted" else "adapted"
    return "" if trait == f"all {result.dataset.speakers:,} speakers" else trait


def _endpoints(result: Result) -> str:
    """Name the endpointer unless it is the default, or a preset's own choice."""
    if not (system := result.system):
        return ""
    preset = PRESETS.get(system.preset)
    tables = [*preset.words.values(), *preset.strings.values()] if preset else []
    own = (system.features, system.matcher, system.endpoints)
    usual = system.endpoints == DEFAULT_ENDPOINTS or any(own in recipes for recipes in tables)
    return "" if usual else system.endpointer.full_title


def _slug(text: str, longest: int) -> str:
    """Make text safe for a file's name. A long one loses its middle, since its end often tells it apart."""
    plain = unicodedata.normalize("NFKC", text.replace("−", "minus ")).lower()
    slug = re.sub(r"[-\s.=:,]+", "-", re.sub(r"[^-\w\s.=:,]", "", plain)).strip("-_")
    return slug if len(slug) <= longest else f"{slug[: longest // 2]}-{slug[-longest // 2 :]}"
