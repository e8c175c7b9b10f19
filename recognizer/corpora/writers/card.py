"""The dataset card of an export: a datasheet that tells people what they have and what it cannot show."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median_low

from recognizer.corpora.readers.listing import DETAILS, INDEX
from recognizer.corpora.writers.dataset import Dataset, ExportedClip
from recognizer.corpora.writers.formats import RECORDS, Format, by_split
from recognizer.data.splits import shared_speakers

FEW_TEST_SPEAKERS = 10
UNEVEN = 2
"""Words or speakers are unbalanced if the commonest has this many times the recordings of the rarest."""
MOST_GROUPS = 12
_HUB_LICENCE = re.compile(r"cc0-1\.0|cc-by(-nc)?(-sa|-nd)?-[234]\.0|mit|apache-2\.0")

Rows = Sequence[ExportedClip]


def dataset_card(dataset: Dataset, rows: Rows, layout: Format) -> str:
    version = f"Release {_plain(dataset.version)}, exported" if dataset.version else "Exported"
    licence = _plain(dataset.licence) or "none stated; ask the owner before using or sharing this"
    paragraphs = [
        _front_matter(dataset),
        f"# {_plain(dataset.title)}",
        _plain(dataset.description),
        f"{summary(rows)} {dataset.audio} {version} from SpeechLab on {dataset.date.isoformat()}.",
        f"Made by {_plain(dataset.creator)}: {_plain(dataset.url)}",
        "## Licence and consent",
        f"Licence: {licence}.",
        *map(_plain, (dataset.credit, *dataset.notes)),
        "A voice can identify a person. Do not try to find out who the speakers are.",
        "## How the takes were prompted and checked",
        *map(_plain, dataset.collection),
        "## Splits",
        *_splits(rows),
        "## Words",
        *_words(dataset, rows),
        "## Speakers",
        *_speakers(rows),
        "## Baselines",
        *_baselines(dataset, rows),
        "## Limits",
        "\n".join(f"- {limit}" for limit in _limits(dataset, rows)),
        "## Files",
        f"The layout is: {layout.title}. `{INDEX}` lists every recording, as does `{RECORDS}`, "
        "which `croissant.json` describes. "
        "`sha256sum -c SHA256SUMS` checks the files. In tables, a cell that a spreadsheet would run as a "
        "formula starts with an added `'`. From this folder:",
        f"```python\n{layout.usage.format(rate=rows[0].rate)}\n```",
        layout.note,
        "## Citation",
        _code(citation(dataset)),
    ]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def summary(rows: Rows) -> str:
    reviewed = sum(row.clip.reviewed for row in rows)
    rates = ", ".join(f"{rate:,}" for rate in sorted({row.rate for row in rows}))
    return (
        f"Recordings: {len(rows):,}, of which a curator accepted {reviewed:,}. "
        f"Speakers: {_speaker_count(rows):,}. Sample rate: {rates} Hz."
    )


def citation(dataset: Dataset) -> str:
    """Return a BibTeX entry."""

    def text(value: str) -> str:
        return re.sub(r"[&%$#_]", r"\\\g<0>", " ".join(re.sub(r"[\\{}^~]", " ", value).split()))

    fields = {
        "title": f"{{{text(dataset.title)}}}",
        "author": f"{{{text(dataset.creator)}}}",
        "year": str(dataset.date.year),
        "note": dataset.version and f"Release {text(dataset.version)}",
        "url": re.sub(r"[\s\\{}]", "", dataset.url),
    }
    key = re.sub(r"[^a-z0-9]", "", dataset.title.lower())[:30] or "dataset"
    lines = [f"  {name} = {{{value}}}," for name, value in fields.items() if value]
    return "\n".join([f"@misc{{{key}{dataset.date.year},", *lines, "}"])


def _front_matter(dataset: Dataset) -> str:
    licence = "-".join(dataset.licence.lower().split())
    header = {
        "pretty_name": dataset.title,
        "license": licence if _HUB_LICENCE.fullmatch(licence) else "other" if licence else "unknown",
        "task_categories": ["automatic-speech-recognition"],
        **({"language": [dataset.language.split("-")[0]]} if dataset.language else {}),
    }
    # JSON is YAML, and its quoting keeps a title from becoming more keys.
    lines = (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in header.items())
    return "\n".join(["---", *lines, "---"])


def _splits(rows: Rows) -> Iterator[str]:
    if shared := shared_speakers(
        (row.clip.speaker, row.clip.split) for row in rows if row.clip.speaker_known
    ):
        yield f"The splits came with imported recordings. Speakers who are in more than one: {shared:,}."
    if not all(row.clip.speaker_known for row in rows):
        yield "Some recordings have no known speaker and count as one, so one voice may be in two splits."
    elif not shared:
        yield "No speaker is in more than one split."
    lines = [
        (split, _speaker_count(part), len(part), f"{sum(row.duration for row in part) / 60:.1f}")
        for split, part in by_split(rows).items()
    ]
    yield _markdown_table(("Split", "Speakers", "Recordings", "Minutes"), lines)


def _words(dataset: Dataset, rows: Rows) -> Iterator[str]:
    spoken, tested = _word_counts(rows), _word_counts(by_split(rows).get("test", []))
    speakers = defaultdict(set)
    for row in rows:
        for word in row.clip.text.split(" "):
            speakers[word].add(row.clip.speaker)
    yield _balance(spoken, "word", "spoken words")
    lines = [
        (word.label, word.prompt, spoken[word.label], len(speakers[word.label]), tested[word.label])
        for word in dataset.vocabulary
    ]
    yield _markdown_table(("Label", "Prompt", "Times spoken", "Speakers", "Times in the test split"), lines)


def _speakers(rows: Rows) -> Iterator[str]:
    yield _balance(Counter(row.clip.speaker for row in rows), "speaker", "recordings")
    for key in DETAILS:
        stated = Counter({row.clip.speaker: row.clip.details.get(key, "") for row in rows}.values())
        unstated = stated.pop("", 0)
        if not (groups := stated.most_common(MOST_GROUPS)):
            continue
        rest = [("others", stated.total() - sum(count for _, count in groups)), ("not stated", unstated)]
        listed = "; ".join(f"{_plain(name)}: {count:,}" for name, count in groups + rest if count)
        yield f"Speakers by {key}. {listed}."


def _balance(counts: Counter[str], kind: str, unit: str) -> str:
    """Say how evenly the `unit` are spread and, if they are not, how few of the `kind` hold most of them."""
    sizes = sorted(counts.values(), reverse=True)
    if sizes[0] == sizes[-1]:
        return f"Every {kind} has {sizes[0]:,} of the {counts.total():,} {unit}."
    spread = (
        f"Each {kind} has from {sizes[-1]:,} to {sizes[0]:,} of the {counts.total():,} {unit}, "
        f"with a median of {median_low(sizes):,}."
    )
    if sizes[0] < UNEVEN * sizes[-1]:
        return spread
    larger = [size for size in sizes if size > counts.total() / len(sizes)]
    return (
        f"{spread} They are unbalanced: {len(larger):,} of the {len(sizes):,} {kind}s have {sum(larger):,}."
    )


def _baselines(dataset: Dataset, rows: Rows) -> Iterator[str]:
    if not {"train", "test"} <= (parts := by_split(rows)).keys():
        yield "There are none, since they need a train and a test split."
        return
    words, baselines = _word_counts(parts["test"]).total(), dataset.baselines
    if baselines:
        yield (
            "These are word error rates (WER) on the test split, with 95% intervals over its speakers. They "
            "were measured on the original audio, so converted audio can give slightly other figures."
        )
        lines = [(each.system, f"{each.wer:.2%}", each.words) for each in baselines]
        yield _markdown_table(("System", "WER", "Words tested"), lines)
        if any(each.words != words for each in baselines):
            yield (
                f"This test split has {words:,} words. A baseline has another number if it could not test "
                "some, or if it tested recordings that are not exported."
            )
    else:
        yield "None has been measured."
    yield "From this folder, SpeechLab trains on the train split and scores the test split like this:"
    commands = ["speechlab import_corpus . --study benchmark"]
    computed = [(each.system, each.options) for each in baselines if each.options]
    for name, options in computed or [("The recommended recipe", "--protocol test-split")]:
        commands += [f"# {' '.join(name.split())}", f"speechlab evaluate --study benchmark {options}"]
    commands += [
        "# Another recogniser's transcripts: a CSV with the columns file and text",
        "speechlab import_results transcripts.csv --study benchmark --name NAME --split test",
    ]
    yield _code("\n".join(commands))


def _limits(dataset: Dataset, rows: Rows) -> Iterator[str]:
    parts = by_split(rows)
    yield (
        "The vocabulary is small and closed. A score here says little about other words, running speech, "
        "or other people, rooms and microphones."
    )
    if not dataset.version:
        yield "This is not a release, so a later export may have other recordings and other splits."
    if 0 < (count := _speaker_count(parts.get("test", []))) < FEW_TEST_SPEAKERS:
        yield f"The test split has few speakers ({count}), so its figures depend much on who they are."
    for split in ("train", "test"):
        if lacking := _word_counts(rows).keys() - _word_counts(parts.get(split, [])).keys():
            yield f"Words that the {split} split lacks: {len(lacking):,}."
    if unreviewed := sum(not row.clip.reviewed for row in rows):
        yield f"Recordings that no curator has accepted, and whose labels may be wrong: {unreviewed:,}."
    if not any(row.clip.details for row in rows):
        yield "No speaker's age, gender or accent is known, so the dataset cannot show whom a system fails."


def _speaker_count(rows: Rows) -> int:
    return len({row.clip.speaker for row in rows})


def _word_counts(rows: Rows) -> Counter[str]:
    return Counter(word for row in rows for word in row.clip.text.split(" "))


def _markdown_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [header, ["---"] * len(header), *([_plain(str(cell)) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)


def _code(text: str) -> str:
    """Make a block of code by indenting, which no text inside can end as it could a fence."""
    return "\n".join(f"    {line}" for line in text.splitlines())


def _plain(text: str) -> str:
    """Escape text, so that Markdown shows it as it is."""
    return re.sub(r"[\\`*_\[\]<>|#&]", r"\\\g<0>", " ".join(text.split()))
