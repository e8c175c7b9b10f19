"""`listen` in a real room: streams of held-out takes in quiet, in a cafe, in a room and under other speech.

Each speaker enrols five takes of every digit, and their stream holds the next five. For strangers, ten Arabic
speakers enrol and the other five are heard. Every figure is at the default threshold.
Usage: python -m benchmarks.listening [own|strangers|vocabularies|speed ...] [--preset P] [--speakers N]
"""

import time
from argparse import ArgumentParser
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.io import wavfile

import recognizer
from benchmarks.harness import print_table, public_audio
from recognizer.audio.decode import decode
from recognizer.audio.distortions import distorted
from recognizer.audio.endpoints import Adaptive
from recognizer.audio.wideband import to_wideband
from recognizer.data.frames import Clip
from recognizer.data.speakers import Speaker, by_speaker
from recognizer.digests import seeded
from recognizer.quantities import WIDEBAND_RATE as RATE
from recognizer.quantities import Samples
from recognizer.spotting.streams import Event, Stream, cut, levelled, stream_of, tally
from recognizer.systems.workspace import Workspace

TAKES, CHUNK = 5, RATE // 50
STRETCHES = 6
"""Each of the speakers' own recognisers hears one of this many stretches of the running speech."""
CONDITIONS = ("Quiet", "Cafe", "Room", "Speech 20", "Speech 10", "No pause")
Takes = list[tuple[str, Clip]]


@cache
def corpus(name: str) -> recognizer.Corpus:
    return recognizer.load_corpus(public_audio("corpora", name))


@cache
def background(*parts: str) -> Samples:
    path = public_audio(*parts)
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return np.concatenate([levelled(to_wideband(decode(file.read_bytes()))) for file in files])


def running_speech() -> Samples:
    return background("corpora", "running-speech", "test")


def takes_of(name: str, speaker: str, ranks: range = range(2 * TAKES)) -> Takes:
    whole = next((each for each in by_speaker(corpus(name).recordings) if each.name == speaker), None)
    chosen = (
        [r for r, rank in zip(whole.recordings, whole.ranks, strict=True) if rank in ranks] if whole else []
    )
    clips = Workspace(corpus(name)).clips(Speaker(speaker, tuple(chosen)), Adaptive(), rate=RATE)
    return [(recording.words[0], clip) for recording, clip in zip(chosen, clips, strict=True)]


class Row:
    """The counts of several recognisers."""

    def __init__(self, preset: str, title: str) -> None:
        self.preset, self.title = preset, title
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.delays: list[float] = []

    def fit(self, takes: Takes, speakers: Sequence[str] = ()) -> None:
        with TemporaryDirectory() as folder:
            for number, (word, clip) in enumerate(takes):
                path = Path(folder, word, f"{speakers[number] if speakers else 'own'}_{number}.wav")
                path.parent.mkdir(exist_ok=True)
                wavfile.write(path, RATE, clip.samples)
            enrolled = recognizer.load_corpus(folder, pattern="{word}/{speaker}_{take}")
            self.model = recognizer.Recogniser.from_bytes(
                recognizer.fit(enrolled, preset=self.preset).to_bytes()
            )

    def listen(self, stream: Stream) -> dict[Event, float]:
        """Return each report with the time in the stream at which it came."""
        fed = 0

        def chunks() -> Iterator[Samples]:
            nonlocal fed
            for fed in range(CHUNK, len(stream.samples) + CHUNK, CHUNK):
                yield stream.samples[fed - CHUNK : fed]

        return {Event(one.word, one.start, one.end): fed / RATE for one in self.model.listen(chunks(), RATE)}

    def test(self, takes: Takes, others: Takes, random: np.random.Generator) -> None:
        takes = [takes[index] for index in random.permutation(len(takes))]
        quiet, speech = stream_of(takes, random), running_speech()
        streams = [
            quiet,
            quiet.over(background("noise", "coffee-shop.ogg"), 10, random),
            Stream(distorted("room", quiet.samples, RATE, random), quiet.said),
            *(quiet.over(speech, snr, random) for snr in (20, 10)),
            stream_of(takes, random, together=3),
        ]
        for condition, stream in zip(CONDITIONS, streams, strict=True):
            found = tally(stream.said, reports := self.listen(stream))
            self.counts[condition].update(bad=len(found.misses), of=len(takes))
            self.counts["Wrong"].update(bad=len(found.false_accepts), of=len(takes))
            self.delays += [reports[report] - said.end for said, report in found.hits]
        if others:
            self.counts["Other"].update(bad=len(self.listen(stream_of(others, random))), of=len(others))

    def overhear(self, speech: Samples) -> None:
        self.counts["Speech"].update(bad=len(self.listen(Stream(speech))), of=len(speech))

    def cells(self) -> list[str]:
        shares = [self.counts[name] for name in (*CONDITIONS, "Wrong", "Other")]
        false, hours = self.counts["Speech"]["bad"], self.counts["Speech"]["of"] / RATE / 3600
        return [
            self.title,
            *(f"{100 * each['bad'] / each['of']:.1f}" if each["of"] else "" for each in shares),
            f"{false / hours:.1f} ({false} in {60 * hours:.0f} min)",
            " / ".join(f"{delay:.2f}" for delay in np.quantile(self.delays, [0.5, 0.99])),
        ]

    def add(self, other: "Row") -> "Row":
        for name, counts in other.counts.items():
            self.counts[name].update(counts)
        self.delays += other.delays
        return self


def speakers_of(name: str) -> list[str]:
    return [speaker.name for speaker in by_speaker(corpus(name).recordings)]


def stretch(number: int) -> Samples:
    return np.array_split(running_speech(), STRETCHES)[number % STRETCHES]


def own(preset: str, most: int) -> Iterator[Row]:
    """The constants were chosen on the first four Arabic speakers, so those have a row of their own."""
    arabic, total = speakers_of("arabic"), Row(preset, "Own voice, all")
    groups = [("FSDD", "fsdd", speakers_of("fsdd")), ("Arabic 1-4", "arabic", arabic[:4])]
    for title, name, speakers in [*groups, ("Arabic 5-15", "arabic", arabic[4:])]:
        row = Row(preset, f"Own voice, {title}")
        for speaker in speakers[:most]:
            row.fit(takes_of(name, speaker, range(TAKES)))
            held_out = takes_of(name, speaker, range(TAKES, 2 * TAKES))
            row.test(held_out, takes_of("arabic-commands", speaker), seeded(speaker))
            row.overhear(stretch(speakers_of(name).index(speaker)))
        total.add(row)
        yield row
    yield total


def strangers(preset: str, most: int) -> Iterator[Row]:
    row, speakers = Row(preset, "Strangers"), speakers_of("arabic")
    enrolled = [(speaker, take) for speaker in speakers[:10] for take in takes_of("arabic", speaker)]
    row.fit([take for _, take in enrolled], [speaker for speaker, _ in enrolled])
    for speaker in speakers[10:][:most]:
        row.test(takes_of("arabic", speaker), takes_of("arabic-commands", speaker), seeded(speaker))
    row.overhear(running_speech())
    yield row


def phrases(takes: Takes, pairs: Sequence[tuple[int, int]]) -> Takes:
    """Join the takes of two words, named by their places in the vocabulary."""
    words, joined = sorted({word for word, _ in takes}), []
    for pair in pairs:
        for clips in zip(*([c for word, c in takes if word == words[place]] for place in pair), strict=True):
            samples = np.concatenate([cut(clip) for clip in clips])
            joined.append(("-".join(words[place] for place in pair), Clip(samples, 0, len(samples), RATE)))
    return joined


def vocabularies(preset: str, most: int) -> Iterator[Row]:
    """Other vocabularies, for each of the last five Arabic speakers. The commands have one take to enrol."""
    rows = [Row(preset, title) for title in ("One word", "Three phrases of two words", "40 words")]
    for number, speaker in enumerate(speakers_of("arabic")[10:][:most]):
        first, later = (takes_of("arabic", speaker, range(k, k + TAKES)) for k in (0, TAKES))
        commands = [takes_of("arabic-commands", speaker, range(k, k + 1)) for k in (0, 1)]
        word = first[2 * TAKES * number][0]
        wanted, near_misses = [(0, 1), (0, 2), (3, 1)], [(0, 4), (5, 1), (3, 2), (1, 0)]
        cases = [
            (
                [take for take in first if take[0] == word],
                [take for take in later if take[0] == word] * 4,
                [take for take in later if take[0] != word] + commands[0],
            ),
            (phrases(first, wanted), phrases(later, wanted), phrases(later, near_misses) + later[:20]),
            (first + commands[0], later[::TAKES] + commands[1], []),
        ]
        for row, (enrolled, held_out, others) in zip(rows, cases, strict=True):
            row.fit(enrolled)
            row.test(held_out, others, seeded(speaker))
            row.overhear(stretch(number))
    yield from rows


def speed(preset: str) -> None:
    row, takes = Row(preset, ""), takes_of("arabic", speakers_of("arabic")[0], range(TAKES))
    started = time.process_time()
    row.fit(takes)
    fitted, stream = time.process_time(), stream_of(takes * 2, seeded())
    row.listen(stream)
    times = stream.seconds / (time.process_time() - fitted)
    print(
        f"Fitting {len(takes)} takes: {fitted - started:.1f} CPU s. Listening: {times:.0f} times real time."
    )
    print(f"The file: {len(row.model.to_bytes()) / 1e6:.1f} MB.")


if __name__ == "__main__":
    tables = {"own": own, "strangers": strangers, "vocabularies": vocabularies}
    parser = ArgumentParser()
    parser.add_argument("parts", nargs="*", default=["speed", *tables])
    parser.add_argument("--preset", default="spotter")
    parser.add_argument("--speakers", type=int, default=15, help="the most speakers in a row")
    asked = parser.parse_args()
    if "speed" in asked.parts:
        speed(asked.preset)
    if chosen := [table for name, table in tables.items() if name in asked.parts]:
        missed = [f"{condition}: missed, %" for condition in CONDITIONS]
        rest = ["Wrong reports, %", "Other words accepted, %", "False accepts an hour", "Delay, s: 50 / 99%"]
        rows = (row.cells() for table in chosen for row in table(asked.preset, asked.speakers))
        print_table(["", *missed, *rest], rows)
