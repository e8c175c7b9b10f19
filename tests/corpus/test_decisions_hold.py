"""Draws histories of a study, and holds the real pages and commands against a model of who said what.

Every take has a length of its own, by which it is known in the database and in an export. Set
SPEECHLAB_TEST_HISTORIES to draw more, and other, histories than the few that every run repeats.
"""

import io
import os
import shutil
import tempfile
import unicodedata
import uuid
import wave
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np
from django.conf import settings
from django.core.cache import cache as rate_limits
from django.core.management import CommandError, call_command
from hypothesis import HealthCheck, Phase
from hypothesis import settings as drawing
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from recognizer.audio.decode import decode
from recognizer.audio.telephone import to_telephone, to_wav
from speechlab.corpus import erasure, files, publication, record
from speechlab.corpus.exporting.releases import make_release
from speechlab.corpus.models import Recording, Study
from speechlab.curation import edits, speakers
from speechlab.curation.models import Change
from tests.studio.visitors import Visitor
from tests.support.studies import clip, work

LICENCES = ("CC-BY-NC-4.0", "CC0-1.0")
TEXTS = ("For this lab.", "For anyone.")
NAMES = ("Zoë", "Theo")
SPELLINGS = (str, str.lower, lambda name: unicodedata.normalize("NFD", name))
ANSWERS = st.sampled_from([(True, True), (True, False), (False, True)])
CHOICE = st.integers(0, 11)
SHORTEST = 9000


@cache
def audio(take):
    samples = to_telephone(decode(clip()))
    return to_wav(np.pad(samples, (0, take - len(samples))))


def manage(*arguments):
    call_command(*map(str, arguments), stdout=io.StringIO(), stderr=io.StringIO())


def pick(options, choice):
    return sorted(options)[choice % len(options)]


@dataclass
class Stored:
    """What an instance holds, and so what a restore turns back."""

    terms: tuple = (TEXTS[0], LICENCES[0])
    pseudonyms: dict = field(default_factory=dict)
    licence_at_import: dict = field(default_factory=dict)
    filed_under: dict = field(default_factory=dict)
    merged_into: dict = field(default_factory=dict)
    merges: list = field(default_factory=list)
    """Each has its change's id, the merged speaker, and everyone who went with them."""
    releases: dict = field(default_factory=dict)


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=settings.DATA))
        self.lose_the_instance()
        self.now, self.backups, self.serial = Stored(), [], count()
        # What people said and did. No restore turns this back.
        self.spoke, self.answers, self.accepted = {}, {}, {}
        self.withdrawn, self.erased = set(), set()
        self.visitors, self.upload_ids = {}, {}
        study = Study.objects.create(slug="s", takes=99, consent_text=TEXTS[0], licence=LICENCES[0])
        study.invitations.create()

    def lose_the_instance(self):
        manage("flush", "--no-input")
        shutil.rmtree(settings.DATA / "files", ignore_errors=True)
        rate_limits.clear()
        with suppress(FileNotFoundError):
            record.log_path().replace(self.folder / "old.jsonl")

    @property
    def study(self):
        return Study.objects.get()

    @property
    def contributors(self):
        return self.visitors.keys() & self.now.pseudonyms.keys()

    @property
    def unmerged(self):
        return self.now.pseudonyms.keys() - self.now.merged_into.keys()

    def speaker(self, person):
        return self.study.speakers.get(pseudonym=self.now.pseudonyms[person])

    def head(self, person):
        return self.now.merged_into.get(person, person)

    def group(self, person):
        return {other for other in self.now.pseudonyms if self.head(other) == self.head(person)}

    def agrees_to_release(self, person):
        if person in self.visitors:
            return self.answers[person][1] and self.accepted[person] == self.now.terms
        return self.answers[person][1] and self.now.licence_at_import[person] == self.now.terms[1]

    def may_go_out(self, take):
        return all(map(self.agrees_to_release, self.group(self.spoke[take])))

    def new_take(self, person):
        self.spoke[take := SHORTEST + len(self.spoke)] = person
        return take

    @initialize(answer=ANSWERS, release=st.booleans())
    def begin_with_some_people_and_a_backup(self, answer, release):
        self.join(answer)
        self.import_folder(NAMES[0], str, release)
        self.back_up()

    @rule(answer=ANSWERS)
    def join(self, answer):
        ticks = {"analysis": "on" * answer[0], "release": "on" * answer[1]}
        person = f"contributor {next(self.serial)}"
        self.visitors[person] = Visitor(self.study.invitations.get(), own_device="on", **ticks)
        self.now.pseudonyms[person] = self.visitors[person].speaker.pseudonym
        self.answers[person], self.accepted[person] = answer, self.now.terms
        self.send(self.new_take(person))

    @precondition(lambda self: self.contributors)
    @rule(choice=CHOICE)
    def record(self, choice):
        self.send(self.new_take(pick(self.contributors, choice)))

    @rule(choice=CHOICE)
    def send_an_old_take_again(self, choice):
        self.send(pick(self.upload_ids.keys() & self.erased or self.upload_ids, choice))

    def send(self, take):
        person, upload_id = self.spoke[take], self.upload_ids.setdefault(take, uuid.uuid4())
        status = self.visitors[person].upload("3", audio(take), id=upload_id).status_code
        if take in self.now.filed_under:
            assert status == 200
        elif person not in self.now.pseudonyms:
            assert status == (410 if person in self.withdrawn else 403)
        elif take in self.erased:
            assert status == 410
        elif self.accepted[person] != self.now.terms:
            assert status == 428
        else:
            assert status == 201
            self.now.filed_under[take] = self.head(person)

    @precondition(lambda self: self.contributors)
    @rule(choice=CHOICE, answer=ANSWERS)
    def change_consent(self, choice, answer):
        person = pick(self.contributors, choice)
        form = {
            "version": self.study.consent_version,
            "analysis": "on" * answer[0],
            "release": "on" * answer[1],
        }
        assert self.visitors[person].post("consent/", form).status_code == 302
        self.answers[person], self.accepted[person] = answer, self.now.terms

    @rule(text=st.sampled_from(TEXTS), licence=st.sampled_from(LICENCES))
    def change_terms(self, text, licence):
        study = self.study
        study.consent_text, study.licence = self.now.terms = text, licence
        study.save()

    @rule(person=st.sampled_from(NAMES), spell=st.sampled_from(SPELLINGS), release=st.booleans())
    def import_folder(self, person, spell, release):
        """The folder holds a new take, and every earlier one of this person."""
        self.new_take(person)
        takes = [take for take, who in self.spoke.items() if who == person]
        (folder := self.folder / f"corpus-{next(self.serial)}").mkdir()
        rows = ["file,speaker,word,consent_release"]
        for take in takes:
            (folder / f"{take}.wav").write_bytes(audio(take))
            rows.append(f"{take}.wav,{spell(person)},3,{'yes' if release else 'no'}")
        (folder / "index.csv").write_text("\n".join(rows))
        with suppress(CommandError):  # when every file is refused
            manage("import_corpus", folder, "--study", "s")
        if person in self.withdrawn:
            return
        self.answers[person] = True, release and self.answers.get(person, (True, True))[1]
        if person not in self.now.pseudonyms:
            self.now.pseudonyms[person] = self.study.speakers.get(name=spell(person)).pseudonym
            self.now.licence_at_import[person] = self.now.terms[1]
        for take in set(takes) - self.erased:
            self.now.filed_under.setdefault(take, self.head(person))

    @precondition(lambda self: len(self.unmerged) > 1)
    @rule(first=CHOICE, second=CHOICE)
    def merge(self, first, second):
        source = pick(self.unmerged, first)
        target = pick(self.unmerged - {source}, second)
        change = speakers.merge(self.speaker(source), self.speaker(target), None)
        self.now.merges.append((change.pk, source, self.group(source)))
        self.now.merged_into |= dict.fromkeys(self.group(source), target)
        self.refile()

    @precondition(lambda self: self.now.merges)
    @rule()
    def undo_the_last_merge(self):
        pk, source, group = self.now.merges.pop()
        edits.undo(Change.objects.get(pk=pk), None)
        self.now.merged_into |= dict.fromkeys(group & self.now.pseudonyms.keys(), source)
        del self.now.merged_into[source]
        self.refile()

    def refile(self):
        self.now.filed_under = {take: self.head(self.spoke[take]) for take in self.now.filed_under}

    @precondition(lambda self: self.now.filed_under)
    @rule()
    def release(self):
        make_release(self.study, name := f"v{next(self.serial)}")
        self.now.releases[name] = set(self.now.filed_under)

    @precondition(lambda self: self.now.filed_under)
    @rule(choice=CHOICE)
    def erase_a_take(self, choice):
        rows = Recording.objects.filter(length=(take := pick(self.now.filed_under, choice)))
        if visitor := self.visitors.get(self.spoke[take]):
            assert visitor.post(f"takes/{rows.get().pk}/delete/").status_code == 302
        else:
            erasure.erase_takes(self.study, rows)
        self.erased.add(take)
        self.forget()

    @precondition(lambda self: self.now.pseudonyms)
    @rule(choice=CHOICE)
    def withdraw(self, choice):
        person = pick(self.now.pseudonyms, choice)
        self.withdrawn |= {person} if person in self.now.merged_into else self.group(person)
        manage("withdraw", "--study", "s", self.speaker(person).name.upper(), "--no-input")
        self.forget()

    def forget(self):
        now, gone = self.now, self.withdrawn
        now.pseudonyms = {person: alias for person, alias in now.pseudonyms.items() if person not in gone}
        now.merged_into = {one: head for one, head in now.merged_into.items() if not {one, head} & gone}
        now.merges = [merge for merge in now.merges if merge[1] in now.merged_into]
        lost = self.erased | {take for take, person in self.spoke.items() if person in gone}
        now.filed_under = {take: person for take, person in now.filed_under.items() if take not in lost}
        now.releases = {name: takes - lost for name, takes in now.releases.items()}
        self.refile()

    @rule()
    def back_up(self):
        manage("backup", path := self.folder / f"backup-{len(self.backups)}.zip")
        self.backups.append((path, deepcopy(self.now)))

    @rule(choice=CHOICE)
    def restore(self, choice):
        path, stored = self.backups[choice % len(self.backups)]
        self.lose_the_instance()
        manage("restore", path, "--erasures", self.folder / "old.jsonl")
        self.now = deepcopy(stored)
        self.forget()

    @invariant()
    def nothing_erased_returns_and_nobody_else_loses_a_take(self):
        work(automatic=False)
        study, aliases = self.study, self.now.pseudonyms
        assert set(study.speakers.values_list("pseudonym", flat=True)) == set(aliases.values())
        filed = sorted(study.recordings.values_list("length", "speaker__pseudonym"))
        assert filed == sorted((take, aliases[person]) for take, person in self.now.filed_under.items())
        for release in study.releases.all():
            assert (
                set(release.items.values_list("recording__length", flat=True))
                == self.now.releases[release.name]
            )
        stored = {files.read(path) for path in files.walk(files.study_path(study, files.ORIGINALS))}
        assert stored == set(map(audio, self.now.filed_under))

    @invariant()
    def only_what_was_agreed_to_may_be_used(self):
        study, takes = self.study, self.now.filed_under
        out = publication.publishable(study.recordings.all()).values_list("length", flat=True)
        assert set(out) == set(filter(self.may_go_out, takes))
        heard = {take for take in takes if all(self.answers[one][0] for one in self.group(self.spoke[take]))}
        assert set(study.recordings.analysable().values_list("length", flat=True)) == heard
        names = set(publication.public_names(study).values())
        assert names >= {
            alias for one, alias in self.now.pseudonyms.items() if not self.agrees_to_release(one)
        }

    @rule(choice=CHOICE)
    def export(self, choice):
        name = pick(["", *self.now.releases], choice)
        out = self.folder / f"export-{next(self.serial)}"
        with suppress(CommandError):  # when nothing may go
            manage("export_corpus", out, "--study", "s", "--format", "fsdd", "--release", name)
        exported = set()
        for path in out.rglob("*.wav"):
            with wave.open(str(path)) as sound:
                exported.add(sound.getnframes())
        allowed = set(filter(self.may_go_out, self.now.releases[name] if name else self.now.filed_under))
        # A release also heeds those under whose pseudonym it would publish a take.
        assert exported <= allowed if name else exported == allowed

    def teardown(self):
        shutil.rmtree(self.folder)


def test_what_people_decided_holds_through_any_history(transactional_db, monkeypatch):
    monkeypatch.setattr("speechlab.common.commands.migrate", lambda: None)
    monkeypatch.setattr("os.sync", lambda: None)  # it would wait for every other test's files
    more = int(os.environ.get("SPEECHLAB_TEST_HISTORIES", 0))
    options = {"max_examples": more or 8, "derandomize": not more, "stateful_step_count": 25}
    # A history is short enough to read, and shrinking one takes minutes.
    options |= {"phases": [Phase.generate], "suppress_health_check": list(HealthCheck)}
    run_state_machine_as_test(History, settings=drawing(**options))
