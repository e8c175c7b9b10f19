"""A run's leaderboard: the verdict, the grid, the ranking and the noise conditions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from recognizer.evaluation.figures.charts import Bars, Point
from recognizer.evaluation.protocols import PROTOCOLS
from recognizer.systems.conditions import MEAN_LEVELS
from speechlab.common.figures.tables import DARKEST_WER, Cell, Table, Value, percent, shade
from speechlab.corpus.formatting import percent as percentage
from speechlab.dashboards import lookups
from speechlab.dashboards.wording import counted, interval_text, p_cell
from speechlab.experiments import descriptions
from speechlab.experiments.models import Result, Run
from speechlab.experiments.ranking import Entry, ranked
from speechlab.experiments.results import best_of

MOST_BARS = 20
MOST_COLUMNS = 4
"""A grid with more matchers than this, and fewer features, is turned on its side."""


@dataclass(frozen=True)
class Grid:
    corner: str
    columns: list[str]
    rows: list[tuple[str, list[tuple[Entry | None, str]]]]
    """A name, then each cell with its shade."""


def grid(rows: Sequence[Entry]) -> Grid:
    variants = descriptions.variants([row.result for row in rows])
    cells = {(r.result.features + v, r.result.matcher): r for r, v in zip(rows, variants, strict=True)}
    down, across = (list(dict.fromkeys(key[side] for key in cells)) for side in (0, 1))
    corner = "Features"
    if len(across) > max(MOST_COLUMNS, len(down)):
        corner, down, across, cells = "Matcher", across, down, {key[::-1]: row for key, row in cells.items()}
    worst = max((row.wer.value for row in rows if row.wer), default=0)

    def cell(row: Entry | None) -> tuple[Entry | None, str]:
        return row, shade(row.result.wer if row else None, max(worst, DARKEST_WER))

    return Grid(corner, across, [(name, [cell(cells.get((name, c))) for c in across]) for name in down])


def grid_table(shown: Grid) -> Table:
    """The grid for a paper."""

    def text(row: Entry | None) -> str | None:
        if not (row and row.wer):
            return None
        marks = ("**" if row.best else "*" * row.tied) + "†" * row.result.uses_speaker
        return f"{100 * row.wer.value:.2f} ({interval_text(row.wer).removesuffix('%')}){marks}"

    title = "WER (%) with 95% intervals. ** best; * cannot be told from the best; † speaker-normalised"
    rows = [[name, *(text(row) for row, _ in cells)] for name, cells in shown.rows]
    return Table("grid", title, [shown.corner, *shown.columns], rows)


def protocol_summary(result: Result) -> str:
    protocol = PROTOCOLS.parts.get(result.protocol.partition(":")[0].strip().lower())
    return protocol.summary() if protocol else ""


def leader(rows: Sequence[Entry]) -> Entry | None:
    best = best_of(row.result for row in rows)
    return next((row for row in rows if row.result is best and row.wer), None)


def verdict(rows: Sequence[Entry]) -> list[str]:
    """Which method wins, and how surely."""
    if not (top := leader(rows)) or not top.wer:
        return []
    speakers = sum(1 for words, *_ in top.result.speakers.values() if words)
    rate = f"{percentage(top.wer.value, 2)} (95% interval {interval_text(top.wer)})"
    basis = f"on {counted(top.result.words, 'word')} from {counted(speakers, 'speaker')}"
    if top.result.noise or top.result.run.settings.noise:
        basis += f" in {descriptions.condition_name(top.result)}" if top.result.noise else " without noise"
    alike = [
        r for r in rows if (r.result.protocol, r.result.words) == (top.result.protocol, top.result.words)
    ]
    rivals = [row for row in alike if row.p is not None]
    if not rivals:
        return [f"{top.label} has a word error rate of {rate} {basis}."]
    tied = [row for row in rivals if row.tied]
    if not tied:
        sureness = "It is significantly better than " + (
            rivals[0].label if len(rivals) == 1 else "every other"
        )
    elif len(tied) == 1:
        sureness = f"{tied[0].label} cannot be told from it"
    elif len(tied) == len(rivals):
        sureness = f"None of the {len(rivals)} others can be told from it"
    else:
        sureness = f"{len(tied)} of the {len(rivals)} others cannot be told from it"
    if tied and speakers > 1:
        sureness += f" with {speakers:,} speakers"
    level = sum(row.result.errors == top.result.errors for row in rivals)
    subject = f"{top.label} and {counted(level, 'other')} share" if level else f"{top.label} has"
    sentences = [f"{subject} the lowest word error rate, {rate}, {basis}.", f"{sureness}."]
    if speakers > 1 and (beaten := sum(row.always_worse for row in tied)):
        whom = f"{beaten} of those" if len(tied) > 1 else "that one"
        sentences.append(f"It beats {whom} for every speaker here; to generalise takes more speakers.")
    if apart := sum(1 for row in rows if row.wer) - len(alike):
        sentences.append(f"{counted(apart, 'result')} tested other recordings or another protocol.")
    return sentences


def ranking(run: Run, rows: Sequence[Entry]) -> Table:
    header = ["System", "WER %", "95% low", "95% high", "As collected %", "p against best", "Errors", "Words"]
    header += ["Tested", "Untested", "Excluded", "ms per word", "Notes"]
    lines = [_line(run, row) for row in ranked(rows)]
    return Table("leaderboard", "Every result, best first", header, lines, "long" * (len(lines) > MOST_BARS))


def _line(run: Run, row: Entry) -> list[Value | Cell]:
    result, cell = row.result, lookups.address("cell", row.result)
    bounds = [percent(row.wer.low), percent(row.wer.high)] if row.wer else [None, None]
    collected = None
    if row.collected and row.collected.words:
        collected = Cell(percent(row.collected.wer), lookups.address("result", row.collected))
    marks = {"★": "best"} if row.best else {"≈": "not told from the best"} if row.tied else {}
    marks |= {"†": "speaker-normalised"} if result.uses_speaker else {}
    notes = ", ".join(marks.values())
    return [
        Cell(row.label, lookups.address("result", row.result), "system"),
        Cell(percent(result.wer), style="total"),
        *bounds,
        collected,
        p_cell(row.p),
        Cell(result.errors, f"{cell}?only=errors" * bool(result.errors)),
        result.words,
        Cell(result.tested, f"{cell}?only=tested" * bool(result.tested)),
        Cell(result.untested, f"{cell}?only=untested" * bool(result.untested)),
        run.excluded,
        row.milliseconds,
        Cell(notes, hint=notes, text=" ".join(marks)),
    ]


def chart(rows: Sequence[Entry]) -> Bars | None:
    points = [Point.percent(row.label, row.wer) for row in ranked(rows) if row.wer]
    title = "Ranked by WER, with 95% intervals" + f", best {MOST_BARS} of {len(points)}" * (
        len(points) > MOST_BARS
    )
    return Bars("wer", title, "WER (%)", points[:MOST_BARS]) if len(points) > 1 else None


def conditions(run: Run) -> list[tuple[int, str]]:
    """The number and name of each noise condition."""
    first = run.results.filter(system=0).only("run", "condition", "noise", "snr")
    return [(result.condition, descriptions.condition_name(result)) for result in first]


def noise_table(run: Run) -> Table | None:
    """A row for each system and noise and a column for each SNR, with the best 0-20 dB mean first."""
    results = list(run.results.defer("counts", "speakers", "facts", "notes"))
    if not any(result.noise and result.words for result in results):
        return None
    levels = list(dict.fromkeys(result.snr if result.noise else None for result in results))
    noises = list(dict.fromkeys(result.noise for result in results if result.noise))
    averaged = [level for level in levels if level in MEAN_LEVELS]
    systems = defaultdict(list)
    for result in results:
        systems[result.system].append(result)

    def mean(own: Sequence[Result], levels: Sequence[float | None]) -> float | None:
        rates = [r.wer for r in own if r.snr in levels and r.wer is not None]
        return 100 * fmean(rates) if rates else None

    def line(label: str, noise: str, own: list[Result]) -> list[Value | Cell]:
        cells = []
        for level in levels:
            first, *others = (result for result in own if result.snr == level)
            link = "" if others else lookups.address("result", first)
            cells.append(Cell(wer := mean(own, [level]), link, shade(wer, 100)))
        return [label, noise, *cells, *[Cell(mean(own, averaged), style="total")] * bool(averaged)]

    named = zip(descriptions.labels([own[0] for own in systems.values()]), systems.values(), strict=True)
    lines = []
    for label, own in sorted(named, key=lambda entry: mean(entry[1], averaged or levels) or 0):
        lines += [line(label, noise, [r for r in own if r.noise in (noise, "")]) for noise in noises]
        lines += [line(label, "mean of the noises", own)] * (len(noises) > 1)
    header = ["System", "Noise", *("Clean" if level is None else f"At {level:g} dB" for level in levels)]
    header += [f"Mean, {min(averaged):g}–{max(averaged):g} dB"] if averaged else []  # type: ignore[type-var]
    return Table("noise", "WER (%) by noise and SNR", header, lines, "long")
