import pytest
from django.core.management import CommandError

from recognizer import load_corpus
from recognizer.data.writers import FORMATS
from speechlab.corpus.erasure import withdraw
from speechlab.corpus.models import Recording, Sitting, Study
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
    fields = ["transcript", "take", "fingerprint", *["sha256"] * (audio == "original")]
    assert set(copy.recordings.values_list("speaker__name", *fields)) == set(
        study.recordings.values_list("speaker__pseudonym", *fields)
    )
    assert (copy.words, copy.licence, copy.credit) == (study.words, study.licence, study.credit)
    assert manage("import_corpus", out, "--study", study.slug, "--json")["imported"] == 0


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
