from dataclasses import replace

import numpy as np
import pytest
from django.conf import settings

import recognizer
from recognizer.audio.telephone import fingerprint, to_pcm
from recognizer.corpora.corpus import Corpus, load_corpus
from recognizer.features.whisper import Whisper
from recognizer.matchers.templates import TemplateMatcher
from recognizer.suspects import screen
from recognizer.suspects.reasons import DUPLICATE, SPEAKER, UNLIKE, WORD
from recognizer.suspects.screen import find_suspects

TAKE = "3_synth-a_0.flac"


@pytest.fixture(scope="module")
def sample():
    return load_corpus(settings.PACKAGE / "sample")


def altered(corpus, pk=TAKE, **fields):
    return [replace(recording, **fields) if recording.id == pk else recording for recording in corpus]


def with_copy(corpus, spoil, **fields):
    original = next(recording for recording in corpus if recording.id == TAKE)
    samples = spoil(*corpus.audio([original])).astype(np.float32)
    copy = replace(original, id="copy", take=9, content=fingerprint(to_pcm(samples)), **fields)
    return Corpus([*corpus, copy], pcm=corpus.pcm | {copy.content: to_pcm(samples)})


def test_a_clean_corpus_raises_no_doubt_about_words_or_copies(sample):
    kinds = {reason.kind for found in find_suspects(sample, sample).values() for reason in found}
    assert not kinds & {WORD, DUPLICATE}


@pytest.mark.parametrize(
    "keep",
    [lambda r: True, lambda r: r.take == 0, lambda r: r.speaker == "synth-a"],
    ids=["all", "one take of each word", "one speaker"],
)
def test_a_wrong_label_comes_first_with_the_right_word(sample, keep):
    flags = {"5_synth-a_0.flac": ["several-words", "cut-off", "clipped", "noisy"]}
    queue = find_suspects(altered(sample.select(keep), words=("8",)), sample, flags)
    assert next(iter(queue)) == TAKE
    assert (queue[TAKE][0].kind, queue[TAKE][0].word) == (WORD, "3")
    assert {reason.kind for reason in queue["5_synth-a_0.flac"]} >= {*flags["5_synth-a_0.flac"]}


def test_a_take_by_someone_else_points_at_another_voice(sample):
    (reason,) = find_suspects(altered(sample, speaker="synth-d"), sample)[TAKE]
    assert reason.kind == SPEAKER and reason.like.startswith("3_") and "synth-d" not in reason.like


def test_an_odd_take_of_the_right_word_is_unlike_the_others(sample):
    hiss = np.random.default_rng(0).normal
    corpus = with_copy(sample, lambda samples: samples + hiss(0, samples.std() / 2, len(samples)))
    corpus = corpus.select(lambda r: r.speaker == "synth-a" and r.id != TAKE)
    assert [reason.kind for reason in find_suspects(corpus, corpus)["copy"]] == [UNLIKE]


@pytest.mark.parametrize("spoil", [lambda x: x, lambda x: np.pad(-x / 3, (333, 1500))], ids=["exact", "near"])
@pytest.mark.parametrize("speaker", ["synth-a", "synth-c"])
def test_a_copy_names_its_original(sample, spoil, speaker):
    corpus = with_copy(sample, spoil, speaker=speaker)
    doubled = {
        pk: r.like
        for pk, found in find_suspects(corpus, corpus).items()
        for r in found
        if r.kind == DUPLICATE
    }
    assert doubled == {"copy": TAKE} | ({} if speaker == "synth-a" else {TAKE: "copy"})


def test_copies_do_not_vouch_for_each_other(sample):
    wrong = Corpus(altered(sample, words=("8",)), pcm=sample.pcm)
    corpus = with_copy(wrong, lambda samples: samples / 2)
    queue = find_suspects(corpus, corpus)
    assert queue[TAKE][0].word == queue["copy"][0].word == "3"


def test_the_pretrained_encoder_is_consulted_only_if_it_is_there(sample, monkeypatch):
    wrong = altered(sample.select(lambda r: r.take == 0), words=("8",))
    recognizer.fit(sample.select(lambda r: r.id == TAKE), "whisper")  # This fetches the model.
    without, with_it = (find_suspects(wrong, sample, pretrained=asked)[TAKE][0] for asked in (False, True))
    assert with_it.word == without.word == "3"
    assert with_it.severity > without.severity
    monkeypatch.setattr(Whisper, "available", False)
    monkeypatch.setattr(Whisper, "extract", None)
    assert find_suspects(wrong, sample)[TAKE][0] == without


def test_strings_and_lone_recordings_are_no_trouble(sample):
    first = sample.recordings[0]
    assert find_suspects([], sample) == find_suspects([first], sample) == {}
    assert find_suspects([replace(first, words=("1", "2"))], sample, {first.id: ["several-words"]}) == {}


def test_the_work_for_a_speaker_does_not_grow_with_their_number(sample, monkeypatch):
    pairs, distances = [], TemplateMatcher.distances
    monkeypatch.setattr(screen, "COHORT_SPEAKERS", 4)
    monkeypatch.setattr(
        TemplateMatcher,
        "distances",
        lambda self, a, b: pairs.append(len(a) * len(b)) or distances(self, a, b),
    )
    totals = []
    for rounds in (1, 3):
        takes = [r for r in sample if r.take == 0]
        find_suspects(
            [replace(r, id=f"{n}{r.id}", speaker=f"{n}{r.speaker}") for n in range(rounds) for r in takes],
            sample,
            pretrained=False,
        )
        totals.append(sum(pairs))
        pairs.clear()
    assert totals[1] == 3 * totals[0]


def test_labels_changed_in_real_speech_head_the_queue(shared):
    corpus = load_corpus(shared / "corpora/arabic", "{word}/{speaker}_NO_{take}").select(lambda r: r.take < 5)
    words, recordings, truth = sorted({r.words for r in corpus}), list(corpus), {}
    for index in np.random.default_rng(0).choice(len(corpus), len(corpus) // 50, replace=False):
        right = recordings[index]
        recordings[index], truth[right.id] = replace(right, words=words[words.index(right.words) - 1]), right
    assert set(list(find_suspects(recordings, corpus))[: round(0.03 * len(corpus))]) >= set(truth)
