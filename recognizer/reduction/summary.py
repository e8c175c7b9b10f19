"""What the results of the reduction study come to. Any part of the study may be missing."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean
from typing import Any

from recognizer.evaluation.noise_scores import Bootstrap, Estimate, Scored, in_mean
from recognizer.quantities import Decibels
from recognizer.reduction import systems


@dataclass(frozen=True)
class Verdict:
    claim: str
    features: str
    baseline: str
    rise: Estimate | None
    verdict: str
    """`supported` or `unsupported` if the whole interval is on one side of the limit, else `inconclusive`."""


@dataclass(frozen=True)
class Removal:
    coefficient: str
    features: str
    costs: list[float]
    """The rise in WER, not relative, under each of `Summary.conditions`."""
    rise: Estimate | None
    must_stay: bool
    """Whether the whole interval of the rise is above zero."""


@dataclass(frozen=True)
class Best:
    """The reduced feature with the lowest WER at one SNR. It is picked after the tests, so it flatters."""

    snr: Decibels | None
    features: str
    wer: float
    full_wer: float


@dataclass(frozen=True)
class Point:
    features: str
    size: float
    """Statics, or measured bit/s."""
    wer: Estimate


@dataclass(frozen=True)
class Summary:
    """WERs and rises are of the 0-20 dB mean unless they name a condition."""

    drawn: str
    """What the bootstrap drew: `speakers` or `recordings`."""
    means: dict[str, Estimate]
    verdicts: list[Verdict]
    conditions: list[tuple[str | None, Decibels | None]]
    removals: list[Removal]
    by_dimensions: dict[str, list[Point]]
    by_bit_rate: dict[str, list[Point]]
    best: list[Best]

    @property
    def must_stay(self) -> list[str]:
        return [removal.coefficient for removal in self.removals if removal.must_stay]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"must_stay": self.must_stay}

    def __str__(self) -> str:
        rates = {p.features: f", {p.size:,} bit/s" for points in self.by_bit_rate.values() for p in points}
        lines = [f"WER as the 0-20 dB mean, with 95% intervals from drawing {self.drawn}:"]
        lines += [f"  {name}: {wer:.2%}{rates.get(name, '')}" for name, wer in self.means.items()]
        lines += [f"{v.claim}: {v.verdict}; {change(v.rise)}." for v in self.verdicts]
        if self.removals:
            lines.append(f"Statics that must stay: {', '.join(self.must_stay) or 'none for certain'}.")
        return "\n".join(lines)


def change(rise: Estimate | None) -> str:
    return f"errors change by {rise:+.1%}" if rise else "there are too few errors to compare"


def summarise(results: Sequence[Scored]) -> Summary:
    """Summarise one evaluation of any of `systems.FEATURES` with one matcher."""
    tested: defaultdict[str, list[Scored]] = defaultdict(list)
    for result in results:
        if result.wer is not None:
            tested[result.features].append(result)
    bootstrap = Bootstrap(in_mean(results))
    means = {name: mean for name, own in tested.items() if (mean := bootstrap.wer(in_mean(own)))}

    def rise(features: str, baseline: str) -> Estimate | None:
        return bootstrap.rise(in_mean(tested[features]), in_mean(tested[baseline]))

    full = tested.get(systems.ADVANCED, [])
    by_dimensions, by_bit_rate = defaultdict(list), defaultdict(list)
    for (method, dims), name in systems.REDUCED.items():
        if name in means:
            by_dimensions[method].append(Point(name, dims, means[name]))
    for family, names in systems.CODED.items():
        for name in filter(means.__contains__, names):
            by_bit_rate[family].append(Point(name, tested[name][0].bit_rate or 0, means[name]))
    return Summary(
        results[0].unit if results else "recordings",
        means,
        [
            judge(claim, rise(claim.features, claim.baseline), tested[claim.features][0].bit_rate)
            for claim in systems.CLAIMS
            if claim.features in means and claim.baseline in means
        ],
        [(result.noise, result.snr) for result in full],
        [
            _removal(coefficient, tested[name], full, rise(name, systems.ADVANCED))
            for coefficient, name in systems.REMOVALS.items()
            if full and name in tested
        ],
        dict(by_dimensions),
        dict(by_bit_rate),
        _best([tested[name] for name in systems.REDUCED.values() if name in tested], full),
    )


def judge(claim: systems.Claim, rise: Estimate | None, rate: int | None) -> Verdict:
    verdict = "inconclusive"
    # An interval of no width comes from too few errors to vary, not from certainty.
    if rise and rise.low != rise.high:
        if rise.high is not None and rise.high <= claim.limit:
            verdict = "supported"
        elif rise.low is not None and rise.low > claim.limit:
            verdict = "unsupported"
    return Verdict(claim.text.format(rate=rate), claim.features, claim.baseline, rise, verdict)


def _removal(coefficient: str, without: list[Scored], full: list[Scored], rise: Estimate | None) -> Removal:
    costs = [(a.wer or 0) - (b.wer or 0) for a, b in zip(without, full, strict=True)]
    return Removal(coefficient, without[0].features, costs, rise, bool(rise and (rise.low or 0) > 0))


def _best(candidates: list[list[Scored]], full: list[Scored]) -> list[Best]:
    def wer(results: list[Scored], snr: Decibels | None) -> float:
        return fmean(result.wer or 0 for result in results if result.snr == snr)

    best = []
    for snr in dict.fromkeys(result.snr for result in full) if candidates else ():
        lowest, features = min((wer(own, snr), own[0].features) for own in candidates)
        best.append(Best(snr, features, lowest, wer(full, snr)))
    return best
