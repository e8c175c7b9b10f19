"""WER against something that varies: a swept option, or the size of the dataset."""

from collections import defaultdict
from collections.abc import Sequence

from recognizer.errors import SpecError
from recognizer.evaluation.figures.charts import Lines, Point
from recognizer.registry import Part, Value, spelt
from recognizer.systems.chain import System
from speechlab.common.figures.serving import Figure
from speechlab.common.figures.tables import Cell, Table
from speechlab.corpus.models import Study
from speechlab.dashboards import lookups
from speechlab.experiments import descriptions
from speechlab.experiments.models import Result
from speechlab.experiments.results import interval_of

MOST_SERIES = 6
MOST_OPTIONS = 4
MOST_MILESTONES = 200
LOG_RANGE = 20
"""An axis whose largest value is this many times its smallest is logarithmic."""


def _parts(result: Result) -> list[Part]:
    """The front end, its stages, the matcher, the protocol and the endpointer."""
    try:
        system = System(result.features, result.matcher, result.protocol, result.endpoints)
    except SpecError:  # it names a part that has since been removed
        return []
    chain = system.chain
    stages = [step for step in chain.steps if hasattr(step, "name")]
    return [chain.front_end, *stages, chain.matcher, system.rules, chain.endpointer]


def sweeps(results: Sequence[Result]) -> list[Lines]:
    """A chart for each option that differs between results that are otherwise the same."""
    lines: defaultdict[tuple[str, str], defaultdict[tuple[str, ...], dict[Value, Result]]]
    lines = defaultdict(lambda: defaultdict(dict))
    for result in (result for result in results if result.words):
        parts = _parts(result)
        specs = [part.spec for part in parts]
        for place, part in enumerate(parts):
            for option in part.options():
                others = (
                    s for s in specs[place].partition(":")[2].split(",") if s.split("=")[0] != option.name
                )
                rest = ":".join(filter(None, [part.name, ",".join(others)]))
                line = (*specs[:place], rest, *specs[place + 1 :])
                lines[part.name, option.name][line][getattr(part, option.name)] = result
    varied = {key: {line: own for line, own in found.items() if len(own) > 1} for key, found in lines.items()}
    return [_chart(*key, found) for key, found in varied.items() if found][:MOST_OPTIONS]


def _chart(part: str, option: str, found: dict[tuple[str, ...], dict[Value, Result]]) -> Lines:
    best = sorted(found, key=lambda line: sum(r.wer or 0 for r in found[line].values()) / len(found[line]))
    several = len({line[-2:] for line in found}) > 1
    series = {}
    for *features, matcher, protocol, endpoints in best[:MOST_SERIES]:
        own = found[*features, matcher, protocol, endpoints]
        name = f"{'+'.join(features)} × {matcher}" + f" ({protocol}, {endpoints})" * several
        series[name] = [
            Point.percent(spelt(value) if isinstance(value, bool) else value, wer)
            for value in (own if isinstance(next(iter(own)), str) else sorted(own))
            if (wer := interval_of(own[value]))
        ]
    x_label = "Templates per word" if (part, option) == ("takes", "k") else f"{option} of {part}"
    title = f"WER against {x_label[0].lower()}{x_label[1:]}, with 95% intervals"
    title += f", best {MOST_SERIES} of {len(found)}" * (len(found) > MOST_SERIES)
    return Lines(f"sweep-{part}-{option}", title, x_label, "WER (%)", series, _spans_decades(series))


def _spans_decades(series: dict[str, list[Point]]) -> bool:
    places = [point.x for points in series.values() for point in points if not isinstance(point.x, str)]
    return bool(places) and 0 < min(places) * LOG_RANGE <= max(places)


def sweep_verdict(results: Sequence[Result]) -> str:
    """The best system at the two ends of a sweep. Its results are in the order of their runs."""
    systems = defaultdict(list)
    for result in (result for result in results if result.words):
        systems[str(result)].append(result)
    if (
        not (own := min(systems.values(), key=lambda own: (-len(own), own[-1].wer), default=None))
        or len(own) < 2
    ):
        return ""
    first, last = (
        f"{r.wer:.2%} {setting.strip()}"
        for r, setting in zip((own[0], own[-1]), descriptions.variants([own[0], own[-1]]), strict=True)
    )
    return f"The WER of {own[0]} goes from {first} to {last}."


def sweep_table(results: Sequence[Result]) -> Table:
    rows: list[list[float | Cell]] = [
        [
            Cell(label, lookups.address("result", result), "system"),
            Cell(100 * wer.value, style="total"),
            *(100 * wer.low, 100 * wer.high, result.errors, result.words, result.untested),
        ]
        for result, label in zip(results, descriptions.labels(results), strict=True)
        if (wer := interval_of(result))
    ]
    header = ["System", "WER %", "95% low", "95% high", "Errors", "Words", "Untested"]
    return Table("sweep", "Every result", header, rows, "long")


def growth(study: Study) -> list[Figure]:
    """The automatic runs as recordings came in: a chart once there are two, and their table."""
    ids = list(study.milestones.order_by("when").values_list("pk", flat=True))
    spread = ids[:: -(len(ids) // MOST_MILESTONES + 1)]
    milestones = list(study.milestones.filter(pk__in=spread).order_by("when"))
    rates = [{f"{f} × {m}": 100 * errors / n for f, m, n, errors in each.totals if n} for each in milestones]
    if not any(rates):
        return []
    latest = next(own for own in reversed(rates) if own)
    systems = sorted(latest, key=latest.__getitem__)
    rows = [
        [f"{each.when:%Y-%m-%d %H:%M}", each.recordings, each.speakers, *map(own.get, systems)]
        for each, own in zip(milestones, rates, strict=True)
    ]
    header = ["When (UTC)", "Recordings", "Speakers", *systems]
    table = Table("growth", "WER (%) of the automatic runs", header, rows[::-1], "matrix dated")
    by_size = {each.recordings: own for each, own in zip(milestones, rates, strict=True) if own}
    if len(by_size) < 2:
        return [table]
    series = {
        name: [Point(size, by_size[size][name]) for size in sorted(by_size) if name in by_size[size]]
        for name in systems[:MOST_SERIES]
    }
    title = f"WER as the dataset grew, best {len(series)} systems"
    return [Lines("growth-chart", title, "Recordings", "WER (%)", series, _spans_decades(series)), table]
