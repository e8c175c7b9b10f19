"""What the results of the reduction study come to. Any part of the study may be missing."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from recognizer.evaluation import noise_scores
from recognizer.evaluation.noise_scores import Rise, in_mean
from recognizer.evaluation.result import Result
from recognizer.quantities import Decibels
from recognizer.reduction import systems
from recognizer.statistics import Interval


@dataclass(frozen=True)
class Verdict:
    """A claim is `supported` or `unsupported` if a whole interval is on one side of its limit."""

    claim: str
    features: str
    baseline: str
    rise: Interval | None
    verdict: str
    """On these speakers: `supported`, `unsupported` or `inconclusive`."""
    rise_for_other_people: Interval | None
    verdict_for_other_people: str

    def __str__(self) -> str:
        return (
            f"{self.claim}. On these speakers: {self.verdict}; {change(self.rise)}. "
            f"For other people: {self.verdict_for_other_people}; {change(self.rise_for_other_people)}."
        )


@dataclass(frozen=True)
class Removal:
    coefficient: str
    features: str
    costs: list[float]
    """The rise in WER, not relative, under each of `Summary.conditions`."""
    rise: Interval | None
    must_stay: bool
    """Whether the whole interval of the rise, on these speakers, is above zero."""


@dataclass(frozen=True)
class Best:
    """The reduced feature with the lowest WER at one SNR. It is picked after the tests, so it flatters."""

    snr: Decibels | None
    features: str
    wer: float
    full_wer: float


@dataclass(frozen=True)
class WerAtSize:
    features: str
    size: float
    """Statics, or measured bit/s."""
    wer: Interval


@dataclass(frozen=True)
class Summary:
    """WERs and rises are of the 0-20 dB mean unless they name a condition."""

    means: dict[str, Interval]
    verdicts: list[Verdict]
    conditions: list[tuple[str | None, Decibels | None]]
    removals: list[Removal]
    by_dimensions: dict[str, list[WerAtSize]]
    against_truncation: list[Verdict]
    """Whether each method makes fewer errors than truncation to as many statics."""
    by_bit_rate: dict[str, list[WerAtSize]]
    best: list[Best]

    @property
    def must_stay(self) -> list[str]:
        return [removal.coefficient for removal in self.removals if removal.must_stay]

    @property
    def beat_truncation(self) -> list[str]:
        """The stages that clearly beat truncation on these speakers."""
        return [v.features.partition("+")[2] for v in self.against_truncation if v.verdict == "supported"]

    def to_dict(self) -> dict[str, Any]:
        """Return JSON values, with None for a bound that has no limit."""

        def finite(fields: list[tuple[str, Any]]) -> dict[str, Any]:
            return {name: None if value == math.inf else value for name, value in fields}

        return asdict(self, dict_factory=finite) | {"must_stay": self.must_stay}

    def __str__(self) -> str:
        rates = {p.features: f", {p.size:,} bit/s" for points in self.by_bit_rate.values() for p in points}
        lines = ["WER as the 0-20 dB mean, with 95% intervals over speakers:"]
        lines += [f"  {name}: {wer:.2%}{rates.get(name, '')}" for name, wer in self.means.items()]
        lines += map(str, self.verdicts)
        if self.against_truncation:
            lines.append(f"Better than truncation: {', '.join(self.beat_truncation) or 'none for certain'}.")
        if self.removals:
            lines.append(f"Statics that must stay: {', '.join(self.must_stay) or 'none for certain'}.")
        return "\n".join(lines)


def change(rise: Interval | None) -> str:
    return f"errors change by {rise:+.1%}" if rise else "there is too little data to compare"


def summarise(results: Sequence[Result]) -> Summary:
    """Summarise one evaluation of any of `systems.FEATURES` with one matcher."""
    tested: defaultdict[str, list[Result]] = defaultdict(list)
    for result in results:
        if result.words and not result.partial and result.acoustics.on_ladder:
            tested[result.setup[0].features].append(result)
    means = {name: mean for name, own in tested.items() if (mean := noise_scores.mean_over_noises(own))}

    def rise(features: str, baseline: str) -> Rise | None:
        return noise_scores.rise(in_mean(tested[features]), in_mean(tested[baseline]))

    def verdicts(claims: Sequence[systems.Claim]) -> list[Verdict]:
        return [
            _verdict(claim, rise(claim.features, claim.baseline), tested[claim.features][0].bit_rate)
            for claim in claims
            if claim.features in means and claim.baseline in means
        ]

    full = tested.get(systems.ADVANCED, [])
    by_dimensions, by_bit_rate = defaultdict(list), defaultdict(list)
    for (method, dims), name in systems.REDUCED.items():
        if name in means:
            by_dimensions[method].append(WerAtSize(name, dims, means[name]))
    for family, names in systems.CODED.items():
        for name in filter(means.__contains__, names):
            by_bit_rate[family].append(WerAtSize(name, tested[name][0].bit_rate or 0, means[name]))
    return Summary(
        means,
        verdicts(systems.CLAIMS),
        [(result.acoustics.noise, result.acoustics.snr) for result in full],
        [
            _removal(coefficient, tested[name], full, rise(name, systems.ADVANCED))
            for coefficient, name in systems.REMOVALS.items()
            if full and name in tested
        ],
        dict(by_dimensions),
        verdicts(systems.AGAINST_TRUNCATION),
        dict(by_bit_rate),
        _best([tested[name] for name in systems.REDUCED.values() if name in tested], full),
    )


def _verdict(claim: systems.Claim, rise: Rise | None, rate: int | None) -> Verdict:
    here, others = rise or (None, None)
    return Verdict(
        claim.text.format(rate=rate),
        claim.features,
        claim.baseline,
        here,
        _judge(here, claim.limit),
        others,
        _judge(others, claim.limit),
    )


def _judge(rise: Interval | None, limit: float) -> str:
    # An interval of no width comes from too few errors to vary, not from certainty.
    if rise is None or rise.low == rise.high:
        return "inconclusive"
    if rise.high < limit:
        return "supported"
    return "unsupported" if rise.low > limit else "inconclusive"


def _removal(coefficient: str, without: list[Result], full: list[Result], rise: Rise | None) -> Removal:
    costs = [(a.wer or 0) - (b.wer or 0) for a, b in zip(without, full, strict=True)]
    here = rise.these_speakers if rise else None
    return Removal(coefficient, without[0].setup[0].features, costs, here, _judge(here, 0) == "unsupported")


def _best(candidates: list[list[Result]], full: list[Result]) -> list[Best]:
    def wer(results: list[Result], snr: Decibels | None) -> float:
        return fmean(result.wer or 0 for result in results if result.acoustics.snr == snr)

    best = []
    for snr in dict.fromkeys(result.acoustics.snr for result in full) if candidates else ():
        lowest, features = min((wer(own, snr), own[0].setup[0].features) for own in candidates)
        best.append(Best(snr, features, lowest, wer(full, snr)))
    return best
