"""WER against something that varies: a swept option, or the size of the dataset."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import itemgetter
from statistics import fmean
from typing import NamedTuple

from django.utils import timezone

from recognizer.audio.endpoints import ENDPOINTERS
from recognizer.evaluation import description
from recognizer.evaluation.figures.charts import Lines
from recognizer.evaluation.figures.points import Point
from recognizer.evaluation.protocols import DEFAULT_PROTOCOL, Protocol
from recognizer.evaluation.provenance import AS_CURATED
from recognizer.evaluation.wording import counted
from recognizer.registry import Option, Value, spelt
from recognizer.systems.conditions import NO_NOISE
from recognizer.systems.system import System
from speechlab.common.figures.serving import Figure
from speechlab.common.figures.tables import Cell, Table
from speechlab.corpus.models import Study
from speechlab.dashboards import lookups
from speechlab.experiments.models import Result

MOST_SERIES = 6
MOST_OPTIONS = 4
MOST_MILESTONES = 200
LOG_RANGE = 20
"""An axis whose largest value is this many times its smallest is logarithmic."""
TAKES_CHART = "sweep-takes-k"
NEGLIGIBLE_GAIN = 0.5
"""Takes are enough when more of them lower the WER by less than this many points."""


class Axis(NamedTuple):
    """An option that results may differ in."""

    title: str
    part: str
    option: Option


class Line(NamedTuple):
    """The settings that the results along one curve share."""

    features: str
    matcher: str
    protocol: str
    endpoints: str
    recipe: str


def sweeps(results: Sequence[Result]) -> list[Lines]:
    """Draw a chart for each option that differs between results that are otherwise the same."""
    lines: defaultdict[Axis, defaultdict[Line, dict[Value, Result]]] = defaultdict(lambda: defaultdict(dict))
    for result in (result for result in results if result.words and result.system):
        for axis, line, value in _places(result):
            lines[axis][line][value] = result
    varied = {
        axis: {line: own for line, own in found.items() if len(own) > 1} for axis, found in lines.items()
    }
    return [_chart(axis, found) for axis, found in varied.items() if found][:MOST_OPTIONS]


def _places(result: Result) -> Iterator[tuple[Axis, Line, Value]]:
    """Yield each option of the result's parts, with the rest of the settings and the option's value."""
    system, tested_under = result.setup
    settings = system.features, system.matcher, str(tested_under), system.endpoints
    for part in (*system.parts, tested_under):
        for option in part.options():
            changed = part.spec.partition(":")[2].split(",")
            others = ",".join(each for each in changed if each.partition("=")[0] != option.name)
            rest = f"{part.name}:{others}" if others else part.name
            features, matcher, protocol, endpoints = (text.replace(str(part), rest, 1) for text in settings)
            line = Line(features, matcher, protocol, endpoints, result.recipe)
            yield Axis(part.title, part.name, option), line, getattr(part, option.name)


def _chart(axis: Axis, found: dict[Line, dict[Value, Result]]) -> Lines:
    best = sorted(found, key=lambda line: fmean(result.wer or 0 for result in found[line].values()))
    drawn = best[:MOST_SERIES]
    counterparts = {(r.run_id, r.unadapted_position) for line in drawn for r in found[line].values()}
    drawn += [
        line
        for line in best[MOST_SERIES:]
        if any((r.run_id, r.position) in counterparts for r in found[line].values())
    ]
    drawn.sort(
        key=lambda line: _adapts(found[line])
    )  # sentences quote the first, which should need no caveat
    named = zip(drawn, _line_names({line: found[line] for line in drawn}), strict=True)
    series = {name: _points(axis.option, found[line]) for line, name in named}
    name = f"sweep-{axis.part}-{axis.option.name}"
    varied = f"{axis.option.name} in {axis.title}"
    if name == TAKES_CHART:
        varied = "takes of each word"
    title = f"WER against {varied}, with 95% intervals"
    if len(found) > len(drawn):
        title += f", best {len(drawn)} of {len(found)}"
    caption = description.describe_together([r for line in drawn for r in found[line].values()]).caption
    return Lines(name, title, varied, "WER (%)", series, _spans_decades(series), caption=caption)


def _adapts(results: dict[Value, Result]) -> bool:
    return all(result.adapted for result in results.values())


def _line_name(line: Line, results: dict[Value, Result]) -> str:
    first = next(iter(results.values()))
    one_system = len({str(result) for result in results.values()}) == 1
    name = first.title if one_system else System.stored(line.features, line.matcher).title
    return f"{name} (adapted)" if _adapts(results) and line.recipe != "adapted" else name


def _line_names(lines: dict[Line, dict[Value, Result]]) -> list[str]:
    systems = [_line_name(line, results) for line, results in lines.items()]
    if len(set(systems)) == len(systems) and len({line.protocol for line in lines}) == 1:
        return systems
    rest = (
        (Protocol.stored(line.protocol).full_title, ENDPOINTERS.recall(line.endpoints).full_title)
        for line in lines
    )
    return [f"{system} ({'; '.join(own)})" for system, own in zip(systems, rest, strict=True)]


def _points(option: Option, results: dict[Value, Result]) -> list[Point]:
    """Place the results along the axis. A zero that is no quantity, such as no limit, goes last, by name."""
    zero = option.zero
    values = list(results) if isinstance(option.default, str) else sorted(results)
    places = {
        value: spelt(value) if isinstance(value, bool) else value for value in values if value or not zero
    }
    if zero and 0 in results:
        places[0] = zero
    return [Point.percent(x, wer) for value, x in places.items() if (wer := results[value].interval)]


def _spans_decades(series: dict[str, list[Point]]) -> bool:
    places = [point.x for points in series.values() for point in points if not isinstance(point.x, str)]
    return bool(places) and 0 < min(places) * LOG_RANGE <= max(places)


def enough_takes(chart: Lines) -> str:
    """Say how many takes the first system of a chart against takes needs."""
    system, points = next(iter(chart.series.items()))
    lowest = min(points, key=lambda point: point.y)
    enough = next(point for point in points if point.y - lowest.y < NEGLIGIBLE_GAIN)
    first, last = points[0], points[-1]

    def figure(point: Point) -> str:
        return f"{point.y:.2f}% with {counted(int(point.x), 'take')}"

    if enough is last and last.y >= NEGLIGIBLE_GAIN:
        return (
            f"More takes may still help. {system} has a word error rate (WER) of {figure(first)} of each "
            f"word and {figure(last)}, the most that were measured, and it is still falling there."
        )
    fewer = "" if enough is first else f", against {figure(first)}"
    measured = "" if enough is last else f", up to the {last.x} measured,"
    verb = "is" if enough.x == 1 else "are"
    return (
        f"{counted(int(enough.x), 'take')} of each word {verb} enough. {system} then has a word error rate "
        f"(WER) of {enough.y:.2f}%{fewer}. "
        f"More takes{measured} lower it by less than {NEGLIGIBLE_GAIN} points."
    )


def extremes(chart: Lines) -> str:
    """Say where the first curve of a chart is lowest and highest."""
    system, points = next(iter(chart.series.items()))
    low, *_, high = sorted(points, key=lambda point: point.y)
    if low.y == high.y:
        return f"{system} has a word error rate (WER) of {low.y:.2f}% whatever the value of {chart.x_label}."
    return (
        f"{system} has its lowest word error rate (WER), {low.y:.2f}%, where {chart.x_label} is {low.x}, "
        f"and its highest, {high.y:.2f}%, where it is {high.x}."
    )


def sweep_table(results: Sequence[Result]) -> Table:
    rows: list[list[float | Cell]] = [
        [
            Cell(label, lookups.address("result", result), "system"),
            Cell(100 * wer.value, style="total"),
            *(100 * wer.low, 100 * wer.high, result.errors, result.words, result.untested),
        ]
        for result, label in zip(results, description.labels(results), strict=True)
        if (wer := result.interval)
    ]
    header = ["System", "WER %", "95% low", "95% high", "Errors", "Words", "Untested"]
    return Table("sweep", "Every result", header, rows, "long")


def growth(study: Study) -> list[Figure]:
    """Show the automatic runs as recordings came in: a chart once there are two, and their table."""
    ids = list(study.milestones.order_by("when").values_list("pk", flat=True))
    spread = ids[:: -(len(ids) // MOST_MILESTONES + 1)]
    milestones = list(study.milestones.filter(pk__in=spread).order_by("when"))
    rates = [
        {System.stored(f, m).title: 100 * errors / n for f, m, n, errors in each.totals if n}
        for each in milestones
    ]
    if not any(rates):
        return []
    latest = next(own for own in reversed(rates) if own)
    systems = sorted(latest, key=latest.__getitem__)
    rows = [
        [
            f"{timezone.localtime(each.when):%Y-%m-%d %H:%M}",
            each.recordings,
            each.speakers,
            *map(own.get, systems),
        ]
        for each, own in zip(milestones, rates, strict=True)
    ]
    about = description.Description(
        protocol=Protocol.stored(DEFAULT_PROTOCOL).full_title,
        noise=NO_NOISE,
        dataset=AS_CURATED,
        source=study.slug,
    )
    caption = about.caption
    header = [f"When ({timezone.get_current_timezone_name()})", "Recordings", "Speakers", *systems]
    table = Table(
        "growth", "WER (%) of the automatic runs", header, rows[::-1], "matrix dated", caption=caption
    )
    tested = [(each.recordings, own) for each, own in zip(milestones, rates, strict=True) if own]
    if len(tested) < 2:
        return [table]
    # Edits alone start a run too, and points at one size would hide each other.
    grew = len({size for size, _ in tested}) > 1
    placed = (
        sorted(tested, key=itemgetter(0)) if grew else list(enumerate((own for _, own in tested), start=1))
    )
    series = {
        name: [Point(x, own[name]) for x, own in placed if name in own] for name in systems[:MOST_SERIES]
    }
    title = f"WER as the dataset {'grew' if grew else 'was edited'}, best {len(series)} systems"
    axis, log_x = "Recordings" if grew else "Automatic runs, in order", grew and _spans_decades(series)
    return [Lines("growth-chart", title, axis, "WER (%)", series, log_x, caption=caption), table]
