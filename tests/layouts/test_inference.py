"""Corpora written under a known layout come back as they were written, or the import stops."""

import random
from collections import Counter
from itertools import product

import pytest

from recognizer.corpora.readers.layouts import list_files
from recognizer.corpora.readers.listing import UnclearLayoutError
from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from recognizer.data.vocabulary import Word, to_label
from tests.support.corpora import MemoryFiles

DIGITS = list("0123456789")
ENGLISH = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
RUSSIAN = ["ноль", "один", "два", "три", "четыре"]
COMMANDS = ["yes", "no", "up", "down", "bed", "marvin", "wow"]
WELSH = ["coch", "glas", "melyn", "gwyrdd"]
PHRASES = ["thank_you", "hello", "good_night", "sorry"]
NAMES = ["ann", "bob", "Zoë", "李娜", "tatu"]
LONG_NAMES = ["mary_jane", "bob", "jean-luc", "Ida Lund"]
HASHES = ["0a7c2a8d", "1b88bf70", "c50f55b8", "9a7c1f83"]
PADDED = [f"{number:02}" for number in range(1, 11)]
MARKED = ["speaker1", "speaker2", "speaker3"]


def write(layout, words, speakers, takes=range(3)):
    """Map each path to its speaker and word. `{id}` differs for each file."""
    known = "{speaker}" in layout
    return {
        layout.format(word=word, speaker=speaker, take=take, id=f"{number * 2654435761 % 16**8:08x}")
        + ".wav": (
            speaker if known else UNKNOWN_SPEAKER,
            to_label(word),
        )
        for number, (word, speaker, take) in enumerate(product(words, speakers, takes), 1)
    }


def read(paths, pattern=None, words=()):
    listing = list_files(MemoryFiles(list(paths)), pattern, [Word(to_label(word), word) for word in words])
    assert len(listing.entries) + len(listing.refused) == len(paths)
    return {entry.path: (entry.speaker, " ".join(entry.words)) for entry in listing.entries}


CLEAR = [
    ("{word}_{speaker}_{take}", DIGITS, NAMES, range(10)),
    ("{word}_{speaker}_{take}", DIGITS, ["ann"], range(50)),
    ("{word}_{speaker}_{take}", DIGITS, ["tatu", "bob"], [0]),
    ("{word}_{speaker}_{take}", DIGITS, LONG_NAMES, range(3)),
    ("{word}_{speaker}_{take}", DIGITS, ["anne-marie", "anne-sophie", "jean-luc"], range(3)),
    ("{word}_{speaker}_{take}", DIGITS, ["lab-01", "lab-02"], range(3)),
    ("{word}_{speaker}_{take}", ["1", "yes"], ["ann"], range(2)),
    ("{speaker}_{word}_{take}", ENGLISH, ["synth-a", "synth-b"], range(3)),
    ("{word}_{speaker}_{take}", DIGITS, ["mary_jane"], range(3)),
    ("{word}_{speaker}_{take}", DIGITS, ["speaker_01", "speaker_02"], range(3)),
    ("{word}_{speaker}_{take}", DIGITS, PADDED, range(10)),
    ("{word}_{speaker}_{take}", ["7"], ["ann"], [3]),
    ("{word}_{speaker}_{take}", [*DIGITS, "10", "11"], NAMES, range(3)),
    ("{word}_{speaker}_{take}", [*DIGITS, "plus", "minus", "times"], NAMES, range(3)),
    ("{word}_{speaker}_{take}", ["yes"], NAMES, range(10)),
    ("{word}_{speaker}_{take}", COMMANDS, HASHES, range(2)),
    ("{word}_{speaker}_{take}", WELSH, MARKED, range(2)),
    ("{word}_{speaker}", DIGITS, ["ann"], [0]),
    ("{word}_{speaker} ({take})", RUSSIAN, NAMES, range(1, 3)),
    ("week{take}/{word}_{speaker}_{take}", DIGITS, NAMES, range(3)),
    ("{speaker}_{word}_{take}", DIGITS, NAMES, range(3)),
    ("{speaker}_{word}_{take}", ENGLISH, DIGITS, range(10)),
    ("{speaker}_{word}_{take}", ENGLISH, LONG_NAMES, range(2)),
    ("{speaker}_{word}_{take}", DIGITS, ["1", "2", "3"], range(2)),
    ("{speaker}-{word}-take{take}", DIGITS, NAMES, range(10)),
    ("rec_{speaker}_digit_{word}_take_{take}", DIGITS, NAMES, range(10)),
    ("{speaker}_{word}_2026-03-0{take}_10-15-00", ENGLISH, NAMES, range(1, 4)),
    ("{speaker}/{word}_{speaker}_{take}", DIGITS, PADDED, range(10)),
    ("{speaker}/{word}_{take}", DIGITS, LONG_NAMES, range(3)),
    ("{speaker}/{word}{take}", ENGLISH, NAMES, range(3)),
    ("{speaker}/{word}", ENGLISH, NAMES, [0]),
    ("{speaker}/{word}/{take}", DIGITS, NAMES, range(10)),
    ("{speaker}/{word}/{id}", WELSH, MARKED, range(3)),
    ("{speaker}/session{take}/{word}", ENGLISH, NAMES, range(2)),
    ("{word}/{speaker}/{take}", ENGLISH, PADDED, range(3)),
    ("{word}/{speaker}", RUSSIAN, NAMES, [0]),
    ("{word}/{speaker}_{word}_{take}", ENGLISH, ["ann"], range(3)),
    ("{word}/{word}_{speaker}_{take}", PHRASES, MARKED, range(3)),
    ("{word}/{speaker}_nohash_{take}", WELSH, NAMES, range(2)),
    ("{word}/{speaker}_NO_{take:02}", COMMANDS, ["00000001", "00000002"], range(1, 11)),
    ("{word}/{take}", DIGITS, ["ann"], range(10)),
    ("{word}/{take}", WELSH, ["ann"], range(4)),
    ("{word}/{word}{take}", WELSH, ["ann"], range(4)),
    ("{word}/Recording ({take})", PHRASES, ["ann"], range(4)),
    ("data/train/{word}/{id}", WELSH, NAMES, range(3)),
    ("{word}_{take}", ENGLISH, ["ann"], range(3)),
    ("{word}", DIGITS, ["ann"], [0]),
]


@pytest.mark.parametrize(("layout", "words", "speakers", "takes"), CLEAR)
def test_a_clear_layout_needs_no_pattern(layout, words, speakers, takes):
    truth = write(layout, words, speakers, takes)
    assert read(truth) == truth


UNCLEAR = [
    ("{speaker}_{word}_{take}", WELSH, NAMES, range(3)),
    ("{word}/{speaker}_{take}", WELSH, NAMES, range(3)),
    ("{speaker}_{word}_{take}", DIGITS, DIGITS, range(3)),
    ("{speaker}_{word}_{take}", DIGITS, NAMES, range(10)),
    ("{speaker}/{word}_{speaker}_{take}", DIGITS, DIGITS, range(3)),
    ("{take}_{speaker}_{word}", DIGITS, NAMES, range(3)),
    ("{speaker}/{word}", DIGITS, NAMES, [0]),
    ("{word}/{take}", WELSH, ["ann"], range(10)),
    ("{word}/{speaker}{take}", ENGLISH, ["ann", "bob"], range(3)),
    ("{word}_{speaker}_{take}", ["room_one", "room_two"], NAMES, range(3)),
    ("{word}_{speaker}_{take}", PHRASES, NAMES, range(3)),
    ("{word}_{speaker}-mic{take}_0", DIGITS, NAMES[:3], range(2, 4)),
    ("{word}_{speaker}_mic{take}_0", DIGITS, NAMES, range(2, 4)),
]


@pytest.mark.parametrize(("layout", "words", "speakers", "takes"), UNCLEAR)
def test_a_layout_with_a_rival_stops_and_offers_the_right_pattern(layout, words, speakers, takes):
    truth = write(layout, words, speakers, takes)
    with pytest.raises(UnclearLayoutError) as stop:
        read(truth)
    assert all(candidate.pattern in str(stop.value) for candidate in stop.value.candidates)
    assert any(read(truth, candidate.pattern) == truth for candidate in stop.value.candidates)


@pytest.mark.parametrize(
    "layout", ["{word}_{speaker}_{take}", "{speaker}_{word}_{take}", "{speaker}/{word}/{take}"]
)
@pytest.mark.parametrize("words", [WELSH, PHRASES, ["room", "room_one", "one"]])
def test_the_studys_words_settle_a_layout(layout, words):
    truth = write(layout, words, LONG_NAMES)
    assert read(truth, words=words) == read(truth, layout, words) == truth


def test_a_few_names_that_fit_another_layout_do_not_decide():
    truth = write("{word}/{speaker}_{word}_{take}", ENGLISH, ["ann"]) | write(
        "{word}/{speaker}-{take}", ENGLISH, NAMES[1:]
    )
    assert read(truth) == {path: said for path, said in truth.items() if "ann" not in path}


def test_two_layouts_in_equal_parts_stop():
    with pytest.raises(UnclearLayoutError, match="explains only 30 of the 60"):
        read(
            write("{word}_{speaker}_{take}", DIGITS, ["ann"])
            | write("{speaker}-{word}-{take}", DIGITS, ["bob"])
        )


def test_one_speakers_names_in_another_order_are_refused():
    truth = write("{word}_{speaker}_{take}", DIGITS, NAMES)
    assert read(truth | write("{speaker}_{word}_{take}", DIGITS, ["eve"])) == truth


def test_names_of_any_form_in_a_folder_per_word():
    names = ["Recording 3", "WhatsApp Audio 2026-01-02 at 10.11.12", "a8f3", "New Recording (2)", "x_y_1"]
    truth = {
        f"{split}/{word}/{name}.m4a": (UNKNOWN_SPEAKER, word)
        for split in ("train", "test")
        for word in ENGLISH
        for name in names
    }
    assert read(truth) == truth


def test_a_folder_below_the_words_is_no_word():
    truth = write("{word}/{id}", ENGLISH, NAMES)
    assert read([*truth, *(f"one/old/{number}.wav" for number in range(8))]) == truth


def random_corpus(rng):
    """Return a corpus as people might name it, the words that its study lists, and its layout."""
    words = rng.choice([DIGITS, ENGLISH, RUSSIAN, COMMANDS, WELSH, PHRASES])
    words = words if words is DIGITS else rng.sample(words, rng.randint(3, len(words)))
    speakers = rng.choice([NAMES, LONG_NAMES, HASHES, PADDED, MARKED, ["1", "2", "3"], ["101", "102", "103"]])
    speakers = speakers[: rng.randint(2, len(speakers))]
    fields = rng.sample(["{word}", "{speaker}"], 2) if rng.random() < 0.85 else ["{word}"]
    take = rng.choice(["{take}", "{take}", "{take:02}", "take{take}", "{id}"]) if len(fields) == 2 else "{id}"
    # A bare number before a speaker who is a number too looks exactly like the usual order.
    is_bare = take.startswith("{take") and (speakers[0].isdecimal() or words is DIGITS)
    fields.insert(len(fields) if is_bare or rng.random() < 0.7 else rng.randrange(len(fields)), take)
    folders = rng.randrange(len(fields))
    name = fields[folders:]
    if folders and take not in fields[:folders] and rng.random() < 0.3:
        name.insert(rng.randrange(len(name)), rng.choice(fields[:folders]))
    above = rng.choice(["", "", "data/", "my corpus/train/"])
    layout = above + "/".join(
        [*fields[:folders], rng.choice(["", "", "rec_"]) + rng.choice("__- .").join(name)]
    )
    if layout.endswith("{speaker}_{word}_" + take) and speakers[0] == "1" and words[0] in WELSH + PHRASES:
        return random_corpus(rng)  # `1_coch_0` is FSDD's way to write the digit 1 from the speaker Coch.
    first = rng.randint(0, 1)
    truth = write(layout, words, speakers, range(first, first + rng.choice([1, 2, 3, 10])))
    if len(speakers) > 2 and len(fields) == 3 and not speakers[0].isdecimal() and rng.random() < 0.2:
        swapped = layout.replace("{word}", "{w}").replace("{speaker}", "{word}").replace("{w}", "{speaker}")
        truth |= write(swapped, words, ["eve"], [first])
    missing = rng.choice([0, 0, 0.1, 0.3])
    return (
        {path: said for path, said in truth.items() if rng.random() >= missing},
        rng.choice([words, ()]),
        layout,
    )


def test_random_corpora_give_the_truth_or_a_stop():
    outcomes = Counter()
    for seed in range(400):
        truth, words, layout = random_corpus(random.Random(seed))
        try:
            found = read(truth, words=words)
        except UnclearLayoutError:
            outcomes["stopped"] += 1
            continue
        assert found.items() <= truth.items(), (seed, layout)
        outcomes["whole" if found == truth else "in part"] += 1
    assert outcomes["whole"] > 2 * (outcomes["stopped"] + outcomes["in part"]), outcomes
