"""The charts and tables of a run in noise."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from recognizer.evaluation.figures.charts import Caption, Lines
from recognizer.evaluation.figures.points import Point
from recognizer.evaluation.noise_scores import in_mean, mean_over_noises, pooled_wer
from recognizer.statistics import Interval
from recognizer.systems.conditions import MEAN_LEVELS
from recognizer.systems.system import System
from speechlab.common.figures.tables import Cell, Table, Value, percent, shade
from speechlab.dashboards.lab.noises import level_name
from speechlab.dashboards.lookups import address
from speechlab.experiments.descriptions import NO_NOISE, Description, in_common, system_name
from speechlab.experiments.models import Result, Run
from speechlab.experiments.noise_scores import SystemScores, finished_systems
from speechlab.experiments.ranking import comparable_key
from speechlab.experiments.results import interval_of

WER = "WER (%)"
_BITS_OPTION = re.compile(r"(\+(?:vq|tc)):(?:bits=)?\d+")


def levels(results: Sequence[Result]) -> list[float | None]:
    """Return the results' levels, from clean to the noisiest."""
    return sorted({result.snr for result in results}, key=lambda snr: (snr is not None, -(snr or 0)))


def noises_of(system: SystemScores) -> list[str]:
    return list(dict.fromkeys(result.noise for result in system.results if result.noise))


def mean_wer(system: SystemScores) -> Interval | None:
    """Return the 0-20 dB mean; for a run without those levels, the mean over what there is."""
    return pooled_wer(in_mean(system.scored) or system.scored)


def mean_name(system: SystemScores) -> str:
    """Say what `mean_wer` is the mean of."""
    if not (noises := " and ".join(noises_of(system))):
        return NO_NOISE
    averaged = {result.snr for result in in_mean(system.scored) or system.scored}
    listed = ", ".join(level_name(snr) for snr in levels(system.results) if snr in averaged)
    return f"mean over {noises} noise at {'0–20 dB' if averaged == set(MEAN_LEVELS) else listed}"


def describe_systems(systems: Sequence[SystemScores], noise: str) -> Description:
    """Describe figures that span noise conditions, which `noise` names."""
    return replace(in_common([system.results[0] for system in systems]), noise=noise)


def ranked(systems: Sequence[SystemScores]) -> list[list[tuple[SystemScores, Interval]]]:
    """Return the comparable groups, each in order of its systems' mean WER."""
    groups = defaultdict(list)
    for system in systems:
        if mean := mean_wer(system):
            groups[comparable_key(system.results[0])].append((system, mean))
    return [sorted(group, key=lambda pair: pair[1].value) for group in groups.values()]


def means_table(means: Sequence[tuple[SystemScores, Interval]]) -> Table:
    rows = [
        [
            Cell(system.label, f"?system={system.results[0].system}"),
            *(percent(share) for share in (mean.value, mean.low, mean.high)),
            system.scored[0].bit_rate,
        ]
        for system, mean in means
    ]
    header, width = ["System", WER, "95% low", "95% high", "bit/s"], 5 if any(row[-1] for row in rows) else 4
    title = "Mean WER, best first among those tested in the same way"
    return Table("means", title, header[:width], [row[:width] for row in rows], caption=_of_means(means))


def _of_means(means: Sequence[tuple[SystemScores, Interval]]) -> Caption:
    return describe_systems([system for system, _ in means], mean_name(means[0][0])).caption


def noise_table(run: Run) -> Table | None:
    """Give a row to each system and noise and a column to each SNR, with the best 0-20 dB mean first."""
    systems = [system for group in ranked(finished_systems(run)) for system, _ in group]
    if not systems or not (noises := noises_of(systems[0])):
        return None
    columns = levels(systems[0].results)
    averaged = [level for level in columns if level is not None and level in MEAN_LEVELS]

    def line(system: SystemScores, name: str, chosen: Sequence[str]) -> list[Value | Cell]:
        own = [
            pair for pair in zip(system.results, system.scored, strict=True) if pair[0].noise in ("", *chosen)
        ]
        cells = []
        for level in columns:
            results, scored = zip(*(pair for pair in own if pair[0].snr == level), strict=True)
            wer = results[0].wer if len(results) == 1 else _value(pooled_wer(scored))
            link = address("result", results[0]) if len(results) == 1 else ""
            cells.append(Cell(percent(wer), link, shade(wer, 1)))
        if averaged:
            cells.append(
                Cell(percent(_value(mean_over_noises([scored for _, scored in own]))), style="total")
            )
        return [system.label, name, *cells]

    rows = []
    for system in systems:
        rows += [line(system, noise, [noise]) for noise in noises]
        if len(noises) > 1:
            rows.append(line(system, "mean of the noises", noises))
    header = ["System", "Noise", *("Clean" if level is None else f"At {level:g} dB" for level in columns)]
    if averaged:
        whole = set(averaged) == set(MEAN_LEVELS)
        header.append("Mean, 0–20 dB" if whole else f"Mean of {', '.join(f'{snr:g}' for snr in averaged)} dB")
    caption = describe_systems(systems, "").caption
    return Table("noise", f"{WER} by noise and SNR", header, rows, "long", caption=caption)


def _value(wer: Interval | None) -> float | None:
    return wer.value if wer else None


def curves(systems: Sequence[SystemScores], noises: Sequence[str]) -> list[Lines]:
    """Chart WER against SNR for each noise."""
    charts = []
    for number, noise in enumerate(noises, start=1):
        series = {}
        for system in systems:
            own = {result.snr: result for result in system.results if result.noise in ("", noise)}
            series[system.label] = [_level_point(own[snr]) for snr in levels(list(own.values()))]
        title, caption = (
            f"WER against SNR in {noise} noise",
            describe_systems(systems, f"{noise} noise").caption,
        )
        charts.append(
            Lines(f"noise-{number}", title, "Signal-to-noise ratio (SNR)", WER, series, caption=caption)
        )
    return charts


def _level_point(result: Result) -> Point:
    interval = interval_of(result)
    assert interval is not None
    return Point.percent(level_name(result.snr), interval)


def conditions_table(system: SystemScores, noises: Sequence[str]) -> Table:
    results = {(result.noise, result.snr): result for result in system.results}
    columns, worst = levels(system.results), max(result.wer or 0 for result in system.results)

    def cell(result: Result) -> Cell:
        wer = 100 * (result.wer or 0)
        return Cell(wer, address("result", result), shade(result.wer, worst), text=f"{wer:.1f}")

    rows: list[list[str | Cell]] = [
        [noise, *(cell(results["" if snr is None else noise, snr]) for snr in columns)] for noise in noises
    ]
    header = ["Noise", *map(level_name, columns)]
    caption = describe_systems([system], "").caption
    return Table("conditions", f"{WER} in each condition", header, rows, "matrix", caption=caption)


def bit_rate_chart(means: Sequence[tuple[SystemScores, Interval]]) -> Lines | None:
    """Draw a line through the systems that differ only in their bits."""
    series = defaultdict(list)
    for system, mean in sorted(means, key=lambda pair: pair[0].scored[0].bit_rate or 0):
        if rate := system.scored[0].bit_rate:
            result = system.results[0]
            name = System.stored(_BITS_OPTION.sub(r"\1", result.features), result.matcher).title
            series[name + system.label.removeprefix(system_name(result))].append(Point.percent(rate, mean))
    if not series:
        return None
    return Lines("bits", "WER against measured bit rate", "bit/s", WER, series, caption=_of_means(means))
