"""The charts and tables of a run in noise."""

import re
from collections import defaultdict
from collections.abc import Sequence

from recognizer.evaluation.figures.charts import Lines, Point
from recognizer.evaluation.noise_scores import in_mean, pooled_wer
from recognizer.statistics import Interval, wer_interval
from speechlab.common.figures.tables import Cell, Table, percent, shade
from speechlab.dashboards.lab.noises import level_name
from speechlab.dashboards.lookups import address
from speechlab.experiments.models import Result
from speechlab.experiments.noise_scores import SystemScores

WER = "WER (%)"
_BITS_OPTION = re.compile(r"(\+(?:vq|tc)):(?:bits=)?\d+")


def point(x: float | str, wer: Interval) -> Point:
    return Point(x, 100 * wer.value, percent(wer.low), percent(wer.high))


def levels(results: Sequence[Result]) -> list[float | None]:
    """From clean to the noisiest."""
    return sorted({result.snr for result in results}, key=lambda snr: (snr is not None, -(snr or 0)))


def ranked(systems: Sequence[SystemScores]) -> list[tuple[SystemScores, Interval]]:
    """Each system's 0-20 dB mean, the best first. Without those levels, its mean over what there is."""
    means = [(system, pooled_wer(in_mean(system.scored) or system.scored)) for system in systems]
    return sorted(((system, mean) for system, mean in means if mean), key=lambda pair: pair[1].value)


def means_table(means: Sequence[tuple[SystemScores, Interval]], title: str) -> Table:
    rows = [
        [
            Cell(system.label, f"?system={system.results[0].system}"),
            *(percent(share) for share in (mean.value, mean.low, mean.high)),
            system.scored[0].bit_rate,
        ]
        for system, mean in means
    ]
    header, width = ["System", WER, "From", "To", "bit/s"], 5 if any(row[-1] for row in rows) else 4
    return Table("means", title, header[:width], [row[:width] for row in rows])


def curves(systems: Sequence[SystemScores], noises: Sequence[str]) -> list[Lines]:
    """WER against SNR, a chart for each noise."""
    charts = []
    for number, noise in enumerate(noises):
        series = {}
        for system in systems:
            own = {result.snr: result for result in system.results if result.noise in ("", noise)}
            series[system.label] = [_level_point(own[snr]) for snr in levels(list(own.values()))]
        charts.append(Lines(f"noise-{number + 1}", f"WER against SNR in {noise}", "SNR", WER, series))
    return charts


def _level_point(result: Result) -> Point:
    words, errors, _ = zip(*result.speakers.values(), strict=True)
    interval = wer_interval(errors, words)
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
    return Table("conditions", f"{WER} of {system.label}", header, rows, "matrix")


def bit_rate_chart(means: Sequence[tuple[SystemScores, Interval]]) -> Lines | None:
    """A line through the systems that differ only in their bits."""
    series = defaultdict(list)
    for system, mean in sorted(means, key=lambda pair: pair[0].scored[0].bit_rate or 0):
        if rate := system.scored[0].bit_rate:
            series[_BITS_OPTION.sub(r"\1", system.label)].append(point(rate, mean))
    return Lines("bits", "WER against measured bit rate", "bit/s", WER, series) if series else None
