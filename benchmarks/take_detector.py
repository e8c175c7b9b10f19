"""How many real words the studio's hands-free detector cuts whole, in several rooms. Needs Node."""

import random
from collections import defaultdict
from pathlib import Path

from benchmarks.harness import print_table, public_audio
from tests.studio.streams import detect, stream, whole_words

WORDS = 50


def speakers() -> list[list[Path]]:
    """Six English and nine Arabic speakers. The detector's constants were chosen on other recordings."""
    clips = defaultdict(list)
    for path in sorted(public_audio("corpora", "fsdd").glob("*_[1-4]?.wav")):
        clips[path.name.split("_")[1]].append(path)
    for path in sorted(public_audio("corpora", "arabic").glob("*/*.flac")):
        clips[path.name.split("_")[0]].append(path)
    groups = list(clips.values())
    return [random.Random(0).sample(paths, WORDS) for paths in groups[:6] + groups[-9:]]


def measure(room: str, **options: object) -> list[object]:
    words = whole = broken = extra = again = 0
    for seed, clips in enumerate(speakers()):
        heard = stream(clips, rate=48_000 if seed % 5 == 0 else 16_000, seed=seed, **options)
        takes = [event for event in detect(heard) if event["type"] == "take"]
        spoken = [
            take for take in takes if any(a < take["end"] and take["start"] < b for a, b in heard.words)
        ]
        words, whole = words + len(clips), whole + whole_words(heard, takes)
        broken += len(spoken) - whole_words(heard, takes)
        extra += len(takes) - len(spoken)
        again += sum("problem" in take for take in takes)
    return [room, words, whole, broken, extra, again]


def main() -> None:
    cafe, city = (public_audio("noise", f"{name}.ogg") for name in ("coffee-shop", "city"))
    rooms = {
        "Quiet": {},
        "Soft voice, at -52 dB of full scale": {"level": -52, "snr": 25},
        "Coffee shop, 15 dB SNR": {"noise": cafe, "snr": 15},
        "City, 15 dB SNR": {"noise": city, "snr": 15},
        "Coffee shop, 8 dB SNR": {"noise": cafe, "snr": 8},
    }
    header = ["Room", "Words", "Cut whole", "Cut badly", "Takes of no word", "Asked for again"]
    print_table(header, (measure(room, **options) for room, options in rooms.items()))


if __name__ == "__main__":
    main()
