"""Corpora written under a known layout come back as they were written, or the import stops."""

import random
from collections import Counter
from contextlib import suppress
from itertools import product
from zlib import crc32

import pytest

from recognizer.corpora.readers.layouts import list_files
from recognizer.corpora.readers.listing import UnclearLayoutError
from recognizer.data.speaker_names import UNKNOWN_SPEAKER
from recognizer.data.vocabulary import Word, to_label
from recognizer.errors import CorpusError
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
    ("train/man/{speaker}/{word}{take}", DIGITS, ["ac", "ag", "jr"], "ab"),
    ("{speaker}/{word}_{take}", ENGLISH, NAMES, "ABC"),
    ("{speaker}/{word}{take}", [*DIGITS[1:], "z", "o"], ["ac", "ag", "jr"], "ab"),
    ("s{speaker}d{word}t{take}", DIGITS, ["01", "02", "12"], range(3)),
    ("{speaker}/{word}{take}", RUSSIAN, NAMES, "ab"),
    ("{word}/{speaker}{word:.3}{take}", ENGLISH, ["LU2M1", "TH1M1", "AN3F2"], range(4)),
    ("{speaker}{word}_{take}", ENGLISH, ["s01", "s02", "s117"], range(3)),
    ("{word}{speaker}_{take}", ENGLISH, ["ann", "Zoë", "lucas"], range(3)),
    ("{speaker}{word}{take}", ENGLISH, ["ann", "Zoë", "lucas"], range(3)),
    ("{word}{speaker}_{take}", DIGITS, ["ann", "Zoë", "lucas"], range(3)),
    ("{speaker}{word}_{take}", DIGITS, ["ann", "Zoë", "lucas"], range(3)),
    ("data/{speaker}/{word}_{speaker}_{take}", DIGITS, [f"{n:02}" for n in range(1, 13)], range(12)),
    ("{word}/{speaker}_{take}", ["शून्य", "एक", "दो"], ["राम", "सीता"], range(3)),
    ("{word}.{id}.wav.{id}.ingestion-{id}", COMMANDS, ["ann"], range(5)),
    ("{word:0>2}{speaker}{take}", DIGITS, ["F1SET", "M1SET", "F2SET", "M2SET"], range(10)),
    ("{word}/{word} ({take})", WELSH, ["ann"], range(1, 30)),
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
    ("{word}/{word}{speaker}{take}", ["coch", "glas"], ["F1", "F2", "M1", "M2"], "ab"),
    ("{speaker}/{word}{take}", WELSH, NAMES, "ab"),
    ("{speaker}/{word}{take}", DIGITS[1:4], NAMES, "ab"),
    ("{speaker}_{word}_{take}", WELSH, ["ann"], range(10)),
    ("{speaker}/{word}_{take}", ["w1", "w2", "x1"], NAMES, range(2)),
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


def strings(separator, lengths, words=DIGITS, count=40):
    chance = random.Random(0)
    return sorted({separator.join(chance.choices(words, k=chance.choice(lengths))) for _ in range(count)})


@pytest.mark.parametrize(
    ("layout", "separator", "said", "takes"),
    [
        ("{word}", "_", strings("_", [8], "01", 60), [0]),
        ("{word}", "_", strings("_", [3]), [0]),
        ("{word}", "-", strings("-", [2, 3, 4, 7], ENGLISH), [0]),
        ("{speaker}/{word}", " ", strings(" ", [4]), [0]),
        ("{speaker}_{word}", "-", strings("-", [3, 4]), [0]),
        ("{speaker}_{word}_take{take}", "_", strings("_", [4]), [1, 2]),
        ("woman/{speaker}/{word}{take}", "", strings("", [1, 2, 3, 5, 7], "123456789zo"), "ab"),
    ],
)
def test_a_string_of_words_in_a_name_is_read_or_offered_first(layout, separator, said, takes):
    truth = {
        path: (speaker, " ".join(word.split(separator.replace(" ", "_")) if separator else word))
        for path, (speaker, word) in write(layout, said, ["ann", "bob", "eve"], takes).items()
    }
    assert read_or_take_the_first_offer(truth) == truth


def read_or_take_the_first_offer(paths):
    try:
        return read(paths)
    except UnclearLayoutError as stop:
        return read(paths, stop.candidates[0].pattern)


def test_the_offer_that_explains_the_most_files_comes_first():
    truth = write("{word}/{speaker}_{take}", WELSH[:3], ["ann", "bob", "eve"], range(10))
    truth |= write("{word}/{speaker}_{take}", WELSH[:3], ["mary_jane", "jean_luc"], range(10))
    with pytest.raises(UnclearLayoutError) as stop:
        read(truth)
    assert stop.value.candidates[0].files == len(truth) == 150


@pytest.mark.parametrize("words", [ENGLISH, DIGITS])
def test_a_folder_per_word_whose_names_recur_in_many_styles_has_unknown_speakers(words):
    styles = [
        "ann_{take}",
        "{word}-bob-{take}",
        "Recording {take}",
        "eve{word}{take}",
        "{id}",
        "x y_{take} z",
    ]
    truth = {path: said for style in styles for path, said in write("{word}/" + style, words, ["a"]).items()}
    assert read(truth) == truth


@pytest.mark.parametrize(
    ("paths", "pattern", "cause"),
    [
        (strings("_", [8], "01", 60), "{word}", "files give .* different words"),
        (
            [f"{word}/{crc32(word.encode(), number):08x}" for word in ENGLISH for number in range(5)],
            "{word}/{speaker}",
            "50 of 50",
        ),
        (strings("_", [8], "01", 60), "{word}_{speaker}_{take}", "are strings of words"),
    ],
)
def test_a_typed_pattern_is_checked_too(paths, pattern, cause):
    with pytest.raises(UnclearLayoutError, match=cause) as stop:
        read([f"{path}.wav" for path in paths], pattern)
    assert stop.value.candidates[0].pattern in ("{words:_}", "{word}/{}")


def test_a_typed_pattern_is_followed_with_a_note_where_the_paths_suggest_another():
    paths = list(write("{speaker}/{word}{take}", DIGITS, NAMES, "ab"))
    listing = list_files(MemoryFiles(paths), "{speaker}/{word}")
    assert len(listing.vocabulary) == 20
    assert "{take:letter}" in listing.notes[0]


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


def test_ids_of_files_are_not_taken_for_speakers_when_a_few_recur():
    paths = write("{speaker}/{word}_{id}", ENGLISH[:3], NAMES[:3], range(2))
    paths |= write("{word}/{speaker}_{id}", ENGLISH[:3], ["eve"], [0])
    with pytest.raises(UnclearLayoutError, match="the files' own ids"):
        read(paths)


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


def test_any_names_give_a_listing_or_a_stop():
    pieces = [*"_- ./()[{}+:1207azoé一İ²٣", "one", "copy", "take", "speaker", "nohash", "ann", "12345678901"]
    for seed in range(150):
        chance = random.Random(seed)
        slots = [chance.sample(pieces, chance.randint(1, 3)) for _ in range(chance.randint(1, 8))]
        paths = {"".join(map(chance.choice, slots)) + ".wav" for _ in range(chance.randint(1, 20))}
        labels = {
            "t.csv": "file,word\n" + "".join(f"{path},{chance.choice(WELSH)}\n" for path in sorted(paths))
        }
        with suppress(CorpusError):
            listing = list_files(MemoryFiles(dict.fromkeys(paths) | (labels if seed % 3 == 0 else {})))
            assert all(entry.words and entry.speaker and entry.take >= 0 for entry in listing.entries)
