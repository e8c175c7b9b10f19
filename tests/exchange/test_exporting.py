import io
import json
import re

import av
import numpy as np
import pytest
from django.core.management import CommandError

from recognizer import load_corpus
from recognizer.audio.decode import decode
from recognizer.corpora.writers.formats import FORMATS
from speechlab.corpus.erasure import erase_takes, withdraw
from speechlab.corpus.identifiers import RecordingFinder, recording_ids
from speechlab.corpus.models import Recording, Sitting, Study
from tests.support.corpora import make_folder
from tests.support.studies import make_study


@pytest.fixture
def study(db):
    return make_study(words="01", takes=2, licence="CC0-1.0", credit="Synthetic speech.")


@pytest.fixture
def export(manage, study, tmp_path):
    def run(*options, name="out", format="fsdd"):
        manage("export_corpus", tmp_path / name, "--study", study.slug, "--format", format, *options)
        return tmp_path / name

    return run


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize(("audio", "name"), [("processed", "out"), ("original", "out.zip")])
def test_export_then_import_gives_the_same_audio_labels_and_speakers(
    manage, study, export, format, audio, name
):
    out = export("--audio", audio, name=name, format=format)
    assert manage("import_corpus", out, "--study", "copy", "--json")["refused"] == []
    copy = Study.objects.get(slug="copy")
    fields = ["transcript", "take", "fingerprint"]
    assert set(copy.recordings.values_list("speaker__name", *fields)) == set(
        study.recordings.values_list("speaker__pseudonym", *fields)
    )
    assert (copy.words, copy.licence, copy.credit) == (study.words, study.licence, study.credit)


@pytest.mark.parametrize("format", FORMATS)
def test_nothing_that_names_a_person_leaves(study, export, format):
    Sitting.objects.update(name="synth-kitchen", device="synth-phone")
    out = export(name="out.zip", format=format).read_bytes()
    assert study.speakers.first().pseudonym.encode() in out
    assert b"synth-" not in out


def test_only_accepted_recordings_with_consent_leave_and_crops_are_kept(study, export):
    ours, theirs = study.speakers.order_by("name")
    study.speakers.filter(pk=theirs.pk).update(consent_release=False)
    theirs.recordings.filter(transcript="0").update(speaker=ours)  # A merge brings no consent with it.
    kept, rejected, redone, pending = ours.recordings.filter(sitting__speaker=ours).values_list(
        "pk", flat=True
    )
    Recording.objects.filter(pk=rejected).update(status="rejected")
    Recording.objects.filter(pk=redone).update(superseded=True)
    Recording.objects.filter(pk=pending).update(state="pending")
    Recording.objects.filter(pk=kept).update(crop_start=500, crop_end=2500)
    corpus = load_corpus(out := export())
    assert [len(samples) for samples in corpus.audio(corpus.recordings)] == [2000]
    assert "lack of consent to release: 4" in (out / "README.md").read_text()


def test_a_release_ignores_later_edits_but_not_erasure_or_consent(manage, study, export):
    manage("release", "v1.0", "--study", study.slug)
    before = load_corpus(export("--release", "v1.0", name="a")).recordings
    study.recordings.update(transcript="9", status="rejected", crop_start=0, crop_end=900)
    assert load_corpus(export("--release", "v1.0", name="b")).recordings == before
    with pytest.raises(CommandError, match="already a release"):
        manage("release", "V1.0", "--study", study.slug)
    withdraw(study.speakers.first())
    assert len(load_corpus(out := export("--release", "v1.0", name="c"))) == 4
    assert "erased from this release since it was made: 4" in (out / "README.md").read_text()
    study.speakers.update(consent_release=False)
    with pytest.raises(CommandError, match="consent"):
        export("--release", "v1.0", name="d")


def index(folder):
    return json.loads((folder / "index.json").read_text())


def test_a_recording_has_one_id_whatever_the_format_the_filter_or_its_label(study, export):
    before = {row["id"] for row in index(export(name="before"))}
    assert before == set(recording_ids(study).values())
    assert all(re.fullmatch("[a-z0-9]+-[a-z0-9]+", name) for name in before)
    first, second, *_ = study.recordings.order_by("pk")
    erase_takes(study, study.recordings.filter(pk=first.pk))
    study.recordings.filter(pk=second.pk).update(transcript="1", status="accepted")
    finder = RecordingFinder(study)
    for format in FORMATS:
        [row] = index(export("--accepted-only", name=format, format=format))
        assert row["id"] in before
        assert [finder.find(row[key]) for key in ("id", "file_name")] == [second.pk] * 2
    assert (finder.find(second.source_path), finder.find(first.source_path)) == (second.pk, None)
    assert finder.find(f"{second.speaker.pseudonym}-000001") is None


def test_after_a_relabel_fsdd_names_agree_with_the_index_and_no_other_name_changes(study, export):
    before = {row["id"]: row["file_name"] for row in index(export(name="before"))}
    study.recordings.filter(pk=study.recordings.filter(transcript="0").first().pk).update(transcript="1")
    rows = index(export())
    assert all(row["file_name"] == "recordings/{text}_{speaker}_{take}.wav".format(**row) for row in rows)
    assert [row["take"] for row in rows if row["file_name"] != before[row["id"]]] == [2]


def phone_memo(container, codec):
    """A second of a 6 kHz tone and a faint low one at 48 kHz, tagged with a title and a place."""
    phase = np.arange(48000) * np.pi / 4
    tone = (0.5 * np.sin(phase) + 0.05 * np.sin(phase / 10)) * np.hanning(48000)
    frame = av.AudioFrame.from_ndarray(tone.astype(np.float32)[None], "flt", "mono")
    frame.sample_rate, file = 48000, io.BytesIO()
    with av.open(file, "w", container) as output:
        output.metadata.update(title="Kitchen memo", location="+48.8577+002.2950/")
        stream = output.add_stream(codec, 48000, layout="mono")
        output.mux([*stream.encode(frame), *stream.encode(None)])
    assert b"Kitchen memo" in file.getvalue()
    return file.getvalue()


@pytest.mark.parametrize(
    ("options", "rate", "seconds"),
    [
        ("--rate 16000", 16000, 0.5),
        ("--rate original --codec flac", 48000, 0.5),
        ("--audio original", 48000, 1),
    ],
)
def test_audio_leaves_at_full_quality_and_without_tags(manage, tmp_path, options, rate, seconds):
    kinds = {
        "m4a": ("ipod", "aac"),
        "wav": ("wav", "pcm_s16le"),
        "flac": ("flac", "flac"),
        "ogg": ("ogg", "libopus"),
    }
    memos = {f"0_ann_{take}.{suffix}": phone_memo(*kinds[suffix]) for take, suffix in enumerate(kinds)}
    manage(
        "import_corpus",
        make_folder(tmp_path / "in", memos),
        "--study",
        "s",
        "--pattern",
        "{word}_{speaker}_{take}",
    )
    Recording.objects.update(crop_start=2000, crop_end=6000)
    manage("export_corpus", out := tmp_path / "out", "--study", "s", "--format", "nemo", *options.split())
    assert len(index(out)) == len(kinds)
    for row in index(out):
        heard = decode(data := (out / row["file_name"]).read_bytes())
        assert not re.search(rb"Kitchen|48\.8577|Lav[fc]", data)
        assert (heard.rate, row["duration"]) == (rate, pytest.approx(seconds, abs=0.03))
        assert (heard.samples.shape[1], heard.samples.max() > 0.4) == (round(row["duration"] * rate), True)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--rate 16k", "whole number"),
        ("--rate 16", "from 4000"),
        ("--audio original --rate 16000", "converts nothing"),
        ("--accepted-only", "No curator"),
    ],
)
def test_options_that_cannot_be_met_are_refused(export, options, cause):
    with pytest.raises(CommandError, match=cause):
        export(*options.split())
