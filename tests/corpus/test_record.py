"""The record of decisions and its log, and the command that withdraws a speaker."""

import errno
import io
import json
import unicodedata
from datetime import timedelta

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from recognizer.data.speaker_names import speaker_key
from recognizer.errors import CorpusError
from speechlab.corpus import admission, consent, erasure, publication, record
from speechlab.corpus.models import Decision, Role
from speechlab.corpus.terms import DEFAULT_CONSENT
from tests.support.studies import make_study, member


@pytest.fixture
def study(db):
    return make_study(words="0", takes=2, licence="CC-BY-NC-4.0")


@pytest.fixture
def withdraw(study, monkeypatch):
    monkeypatch.setattr("speechlab.common.commands.migrate", lambda: None)

    def run(*arguments, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        printed = io.StringIO()
        call_command("withdraw", "--study", "digits", *arguments, stdout=printed, stderr=printed)
        return printed.getvalue()

    return run


def logged():
    return list(record.read_log(record.log_path().read_bytes().splitlines(), "the log"))


@given(st.text(st.characters(categories=["L", "M", "N"])))
def test_a_name_has_one_key_in_every_unicode_form(name):
    forms = {unicodedata.normalize(form, name) for form in ("NFC", "NFD")}
    assert {speaker_key(form) for form in forms} == {speaker_key(name)}


def test_the_log_holds_the_whole_record_and_nothing_that_names_anyone(study):
    contributor = admission.enrol(study, analysis=True, release=False, details={"accent": "Welsh"})
    take = study.recordings.first()
    erasure.erase_takes(study, study.recordings.filter(pk=take.pk))
    erasure.withdraw(take.speaker)
    assert [line.text() for line in logged()] == [line.text() for line in record.stored_lines()]
    assert [line.decision.kind for line in logged()] == [*["consent"] * 3, "erasure", "withdrawal"]
    for trace in ("synth", contributor.pseudonym, take.speaker.pseudonym, take.sha256, "Welsh"):
        assert trace not in record.log_path().read_text()


def test_on_a_full_disk_nothing_is_erased_and_the_page_says_so(client, study, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    speaker, before = study.speakers.first(), record.log_path().read_bytes()
    client.force_login(member(study, Role.OWNER))
    monkeypatch.setattr("os.fsync", full)
    answer = client.post(f"/s/digits/coverage/{speaker.pk}/erase", {"name": speaker.name})
    assert (answer.status_code, speaker.recordings.count()) == (503, 2)
    assert (record.log_path().read_bytes(), Decision.objects.count()) == (before, 2)


def test_a_torn_line_is_named_and_does_not_spoil_the_next(study):
    with record.log_path().open("a") as log:
        log.write('{"kind": "withd')
    erasure.withdraw(study.speakers.first())
    assert json.loads(record.log_path().read_text().splitlines()[-1])["kind"] == "withdrawal"
    with pytest.raises(CorpusError, match="Line 3 of the log"):
        logged()


def test_a_refusal_stands_although_an_earlier_answer_came_from_a_fast_clock(study):
    Decision.objects.update(when=timezone.now() + timedelta(hours=1))
    consent.restrict(speaker := study.speakers.first(), release=False)
    assert not consent.latest(speaker).release


def test_a_refusal_is_kept_for_someone_of_whom_the_study_holds_nothing(study):
    admission.record_refusal(study, "Absent", release=False)
    assert not admission.admit_speaker(study, "absent").consent_release
    consent.restrict(mistaken := study.speakers.get(name="synth-a"), release=False)
    erasure.discard(study, mistaken.recordings.all())
    assert not admission.admit_speaker(study, "synth-a").consent_release


def test_only_a_real_change_of_terms_counts_and_the_words_read_are_kept(study):
    contributor = admission.enrol(study, analysis=True, release=True, details={}, wording="Cytunaf.")
    study.consent_text = DEFAULT_CONSENT.replace("\n", "\r\n")
    study.save()
    assert (study.consent_version, consent.lapsed(study)) == (1, [])
    study.consent_text = "Other terms."
    study.save()
    assert (study.consent_version, consent.lapsed(study)) == (2, [contributor])
    assert consent.words_read(consent.latest(contributor)) == "Cytunaf."


def test_an_owner_can_confirm_a_new_licence_only_for_imported_speakers_who_agreed(client, study):
    contributor = admission.enrol(study, analysis=True, release=True, details={})
    consent.restrict(study.speakers.get(name="synth-b"), release=False)
    study.licence = "CC0-1.0"
    study.save()
    assert not publication.publishable(study.recordings.all())
    client.force_login(member(study, Role.OWNER))
    assert "1 imported speaker came under another licence" in client.get("/s/digits/coverage/").text
    for licence, agreed in (("as an older page had it", []), ("CC0-1.0", ["synth-a"])):
        client.post("/s/digits/coverage/confirm-licence", {"licence": licence})
        assert [speaker.name for speaker in study.speakers.filter(consent_release=True)] == agreed
    assert consent.lapsed(study) == [contributor]


@pytest.mark.parametrize("typed", ["", "no\n"])
def test_withdraw_erases_nothing_unless_it_is_confirmed(study, withdraw, typed):
    with pytest.raises(CommandError, match="Nothing was erased"):
        withdraw("synth-a", typed=typed)
    assert study.recordings.count() == 4


def test_withdraw_finds_a_speaker_by_any_spelling_or_their_pseudonym(study, withdraw):
    assert withdraw("SYNTH-A", typed="yes\n").endswith("Erased synth-a, with 2 recordings.\n")
    assert "already withdrawn" in withdraw("synth-a")
    with pytest.raises(CommandError, match="no speaker 'synth-z'"):
        withdraw("synth-z", "--no-input")
    withdraw(study.speakers.get().pseudonym, "--no-input")
    assert not study.recordings.exists()
