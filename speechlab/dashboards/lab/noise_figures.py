"""The charts and tables of a run in noise."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from recognizer.evaluation.description import Description, in_common
from recognizer.evaluation.figures.charts import Caption, Lines
from recognizer.evaluation.figures.points import Point
from recognizer.evaluation.noise_scores import NoiseSeries, mean_over_noises, pooled_wer, ranked_series
from recognizer.statistics import Interval
from recognizer.systems.conditions import MEAN_LEVELS, NO_NOISE
from recognizer.systems.system import System
from speechlab.common.figures.tables import Cell, Table, Value, percent, shade
from speechlab.dashboards.lab.noises import level_name
from speechlab.dashboards.lookups import address
from speechlab.experiments.models import Result

WER = "WER (%)"
_BITS_OPTION = re.compile(r"(\+(?:vq|tc)):(?:bits=)?\d+")


Series = NoiseSeries[Result]


def mean_name(system: Series) -> str:
    """Say what the system's `mean` is the mean of."""
    if not (noises := " and ".join(system.noises)):
        return NO_NOISE
    averaged = {result.snr for result in system.averaged}
    listed = ", ".join(level_name(snr) for snr in system.levels if snr in averaged)
    return f"mean over {noises} noise at {'0–20 dB' if averaged == set(MEAN_LEVELS) else listed}"


def describe_systems(systems: Sequence[Series], noise: str) -> Description:
    """Describe figures that span noise conditions, which `noise` names."""
    return replace(in_common([system.first for system in systems]), noise=noise)


def means_table(means: Sequence[Series]) -> Table:
    rows = [
        [
            Cell(system.label, f"?system={system.first.row}"),
            *(percent(share) for share in (system.mean.value, system.mean.low, system.mean.high)),
            system.first.bit_rate,
        ]
        for system in means
    ]
    header, width = ["System", WER, "95% low", "95% high", "bit/s"], 5 if any(row[-1] for row in rows) else 4
    title = "Mean WER, best first among those tested in the same way"
    return Table("means", title, header[:width], [row[:width] for row in rows], caption=_of_means(means))


def _of_means(means: Sequence[Series]) -> Caption:
    return describe_systems(means, mean_name(means[0])).caption


def noise_table(results: Sequence[Result]) -> Table | None:
    """Give a row to each system and noise and a column to each SNR, with the best 0-20 dB mean first."""
    systems = [system for group in ranked_series(results) for system in group]
    if not systems or not (noises := systems[0].noises):
        return None
    columns = systems[0].levels
    averaged = [level for level in columns if level is not None and level in MEAN_LEVELS]

    def line(system: Series, name: str, chosen: Sequence[str]) -> list[Value | Cell]:
        cells = []
        for own in (system.at(level, chosen) for level in columns):
            wer = own[0].wer if len(own) == 1 else _value(pooled_wer(own))
            cells.append(
                Cell(percent(wer), address("result", own[0]) if len(own) == 1 else "", shade(wer, 1))
            )
        if len(averaged) > 1:
            mean = mean_over_noises([result for level in averaged for result in system.at(level, chosen)])
            cells.append(Cell(percent(_value(mean)), style="total"))
        return [Cell(system.label, style="system"), name, *cells]

    rows = []
    for system in systems:
        rows += [line(system, noise, [noise]) for noise in noises]
        if len(noises) > 1:
            rows.append(line(system, "mean of the noises", noises))
    header = ["System", "Noise", *("Clean" if level is None else f"At {level:g} dB" for level in columns)]
    if len(averaged) > 1:
        whole = set(averaged) == set(MEAN_LEVELS)
        header.append("Mean, 0–20 dB" if whole else f"Mean of {', '.join(f'{snr:g}' for snr in averaged)} dB")
    caption = describe_systems(systems, "").caption
    return Table("noise", f"{WER} by noise and SNR", header, rows, "long", caption=caption)


def _value(wer: Interval | None) -> float | None:
    return wer.value if wer else None


def curves(systems: Sequence[Series], noises: Sequence[str]) -> list[Lines]:
    """Chart WER against SNR for each noise."""
    charts = []
    for number, noise in enumerate(noises, start=1):
        series = {}
        for system in systems:
            series[system.label] = [_level_point(*system.at(snr, [noise])) for snr in system.levels]
        title, caption = (
            f"WER against SNR in {noise} noise",
            describe_systems(systems, f"{noise} noise").caption,
        )
        charts.append(
            Lines(f"noise-{number}", title, "Signal-to-noise ratio (SNR)", WER, series, caption=caption)
        )
    return charts


def _level_point(result: Result) -> Point:
    interval = result.interval
    assert interval is not None
    return Point.percent(level_name(result.snr), interval)


def conditions_table(system: Series, noises: Sequence[str]) -> Table:
    columns, worst = system.levels, max(result.wer or 0 for result in system.results)

    def cell(result: Result) -> Cell:
        wer = 100 * (result.wer or 0)
        return Cell(wer, address("result", result), shade(result.wer, worst), text=f"{wer:.1f}")

    rows: list[list[str | Cell]] = [
        [noise, *(cell(*system.at(snr, [noise])) for snr in columns)] for noise in noises
    ]
    header = ["Noise", *map(level_name, columns)]
    caption = describe_systems([system], "").caption
    return Table("conditions", f"{WER} in each condition", header, rows, "matrix", caption=caption)


def bit_rate_chart(means: Sequence[Series]) -> Lines | None:
    """Draw a line through the systems that differ only in their bits."""
    series = defaultdict(list)
    for system in sorted(means, key=lambda system: system.first.bit_rate or 0):
        if rate := system.first.bit_rate:
            result = system.first
            name = System.stored(_BITS_OPTION.sub(r"\1", result.features), result.matcher).title
            series[name + system.label.removeprefix(result.title)].append(Point.percent(rate, system.mean))
    if not series:
        return None
    return Lines("bits", "WER against measured bit rate", "bit/s", WER, series, caption=_of_means(means))
