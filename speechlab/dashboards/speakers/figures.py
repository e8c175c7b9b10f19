"""For whom a system works: WER by speaker, and by gender, age, accent and device."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from recognizer.evaluation import description
from recognizer.evaluation.figures.charts import Chart, HeatMap
from recognizer.evaluation.figures.confusions import SPEAKERS
from recognizer.evaluation.figures.speakers import wer_by_speaker
from recognizer.evaluation.wording import interval_text
from recognizer.statistics import Interval, wer_interval
from speechlab.common.figures.tables import DARKEST_WER, Cell, Table, Value, percent, shade
from speechlab.corpus.models import Sitting, Speaker
from speechlab.dashboards import lookups
from speechlab.dashboards.result.confusions import Confusions
from speechlab.experiments.models import Result, Run
from speechlab.experiments.models.results import renamed_confusion
from speechlab.experiments.results import speaker_names

MOST_GROUPS = 12
MOST_PICTURED = 40
TRAITS = (*Speaker.DETAILS, "device")
NOT_GIVEN, OTHERS, SEVERAL = "not given", "all others", "several devices"
_DECADES = "teens twenties thirties fourties fifties sixties seventies eighties nineties"  # as Common Voice
DECADES = {name: 10 * n for n, name in enumerate(_DECADES.split(), start=1)} | {"forties": 40}

Groups = dict[str, dict[str, list[int]]]
"""Speaker ids by trait and group."""


def _wer(result: Result, speaker: int) -> float | None:
    words, errors, _ = result.counts_of(speaker)
    return 100 * errors / words if words else None


def hardest_first(result: Result, names: Mapping[int, str]) -> list[int]:
    """Order the speakers' ids by WER. Those with nothing tested come last."""
    return sorted(names, key=lambda pk: ((wer := _wer(result, pk)) is None, -(wer or 0), names[pk]))


def heat_table(
    results: Sequence[Result], chosen: Result, ids: Sequence[int], names: Mapping[int, str]
) -> Table:
    pages = [lookups.address("result", result) for result in results]
    rates = [[_wer(result, pk) for result in results] for pk in ids]
    worst = max((wer for row in rates for wer in row if wer), default=0)
    rows: list[list[Value | Cell]] = []
    for pk, own in zip(ids, rates, strict=True):
        words, _, untested = chosen.counts_of(pk)
        cells = [
            None
            if wer is None
            else Cell(
                wer, f"{page}?speaker={pk}", shade(wer, max(worst, 100 * DARKEST_WER)), text=f"{wer:.1f}"
            )
            for wer, page in zip(own, pages, strict=True)
        ]
        rows.append(
            [Cell(names[pk], lookups.address("speaker", chosen, pk), "nowrap"), words, untested, *cells]
        )
    header = ["Speaker", "Words", "Untested", *description.labels(results)]
    caption = description.describe_together(results).caption
    return Table("speakers", "WER (%) by speaker and system", header, rows, "matrix", caption=caption)


def heat_picture(results: Sequence[Result], ids: Sequence[int], names: Mapping[int, str]) -> HeatMap | None:
    if len(results) < 2 or not ids:
        return None
    shown = ids[:MOST_PICTURED]
    title = "WER by speaker and system"
    if len(ids) > len(shown):
        title += f", the {MOST_PICTURED} hardest speakers"
    values = [[_wer(result, pk) for pk in shown] for result in results]
    columns = [names[pk] for pk in shown]
    labels, caption = description.labels(results), description.describe_together(results).caption
    return HeatMap(
        "speakers-picture", title, "", "Speaker", "WER (%)", labels, columns, values, caption=caption
    )


def chart(result: Result, names: Mapping[int, str]) -> Chart | None:
    counts = ((name, result.counts_of(pk)) for pk, name in names.items())
    return wer_by_speaker((name, own.words, own.errors) for name, own in counts)


def groups(run: Run, ids: Iterable[int]) -> Groups:
    """Return the traits that anyone gave, each with its largest groups."""
    traits = {pk: dict(details) for pk, details in run.study.speakers.values_list("pk", "details")}
    traits = {pk: traits[pk] for pk in sorted(ids) if pk in traits}
    sittings = Sitting.objects.filter(speaker__study=run.study).exclude(device="")
    for first, merged, device in sittings.values_list("speaker", "speaker__merged_into", "device"):
        if (own := traits.get(first, traits.get(merged))) is not None:
            own["device"] = device if own.get("device", device) == device else SEVERAL
    found: Groups = {}
    for trait in TRAITS:
        members = defaultdict(list)
        spelt: dict[str, str] = {}
        for pk, own in traits.items():
            name = _group(trait, own.get(trait))
            members[spelt.setdefault(name.casefold(), name)].append(pk)
        unknown = members.pop(NOT_GIVEN, [])
        if not members:
            continue
        largest = sorted(members, key=lambda name: -len(members[name]))
        rest = [pk for name in largest[MOST_GROUPS:] for pk in members[name]]
        kept = {name: members[name] for name in sorted(largest[:MOST_GROUPS], key=str.casefold)}
        found[trait] = {name: own for name, own in (kept | {OTHERS: rest, NOT_GIVEN: unknown}).items() if own}
    return found


def _group(trait: str, given: object) -> str:
    text = " ".join(str(given or "").split())
    years = int(text) if text.isdecimal() and len(text) <= 3 else DECADES.get(text.lower())
    if trait == "age" and years is not None:
        return f"{years // 10 * 10}–{years // 10 * 10 + 9}"
    return text or NOT_GIVEN


def breakdowns(result: Result, found: Groups) -> list[Table]:
    tables = []
    for trait, members in found.items():
        rows: list[list[Value | Cell]] = []
        for name, ids in members.items():
            if wer := result.interval_of(ids):
                words = [n for pk in ids if (n := result.counts_of(pk).words)]
                link = lookups.address("speakers", result, by=trait, group=name) + "#everyone"
                rate = Cell(percent(wer.value), style="total")
                rows.append([Cell(name, link), len(words), sum(words), rate, 100 * wer.low, 100 * wer.high])
        header = [trait.capitalize(), "Speakers", "Words", "WER %", "95% low", "95% high"]
        if rows:
            tables.append(Table(f"by-{trait}", f"WER by {trait}", header, rows))
    return tables


def verdict(result: Result, ids: Sequence[int], names: Mapping[int, str]) -> list[str]:
    """Give the range of WER over the speakers, of whom `ids` has the hardest first."""
    rates = [wer for pk in ids if (wer := _wer(result, pk)) is not None]
    if not rates:
        return []
    if rates[0] == rates[-1]:
        return [f"Every speaker tested has a word error rate (WER) of {rates[0]:.2f}%."]
    hardest = f"{rates[0]:.2f}% for {names[ids[0]]}"
    sentences = [f"The word error rate (WER) runs from {rates[-1]:.2f}% for the easiest up to {hardest}."]
    if faultless := rates.count(0):
        sentences.append(f"There is no error on {faultless:,} of the {len(rates):,} speakers tested.")
    return sentences


def who_spoke(result: Result, names: Mapping[int, str]) -> Confusions | None:
    """Count whose template won, under a protocol that scores it. Speakers go by `names`."""
    if not (tally := result.total).speaker_confusion:
        return None
    counts = renamed_confusion(tally, {name: names[pk] for pk, name in speaker_names(result.run).items()})
    ids, cell = {name: pk for pk, name in names.items()}, lookups.address("cell", result)

    def link(name: str, other: str | None) -> str:
        return lookups.with_query(cell, speaker=ids.get(name), taken_for=other or "")

    return Confusions(counts, sorted(ids), SPEAKERS, link=link)


def recognition_verdict(who: Confusions | None) -> list[str]:
    rows = who.counts.items() if who else ()
    wrong = wer_interval([row.total() - row[name] for name, row in rows], [row.total() for _, row in rows])
    if not wrong:
        return []
    right = Interval(1 - wrong.value, 1 - wrong.high, 1 - wrong.low)
    return [f"The speaker recognition rate is {right.value:.2%} (95% interval {interval_text(right)})."]


def systems_table(results: Sequence[Result], speaker: int, name: str) -> Table:
    """Show one speaker under every system, beside everyone."""
    rows: list[list[Value | Cell]] = []
    for result, label in zip(results, description.labels(results), strict=True):
        words, errors, untested = result.counts_of(speaker)
        wer, cell = result.interval_of([speaker]), lookups.address("cell", result, speaker=speaker)
        rows.append(
            [
                Cell(label, lookups.address("result", result, speaker=speaker), "system"),
                Cell(_wer(result, speaker), style="total"),
                *([100 * wer.low, 100 * wer.high] if wer else [None, None]),
                percent(result.wer),
                Cell(errors, f"{cell}&only=errors" if errors else ""),
                Cell(words, f"{cell}&only=tested" if words else ""),
                Cell(untested, f"{cell}&only=untested" if untested else ""),
            ]
        )
    header = ["System", "WER %", "95% low", "95% high", "Everyone %", "Errors", "Words", "Untested"]
    caption = description.describe_together(results, (speaker, name)).caption
    return Table("systems", "This speaker under every system", header, rows, caption=caption)
