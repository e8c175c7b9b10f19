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
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cache
from itertools import count
from pathlib import Path

import numpy as np
from django.conf import settings
from django.contrib.auth.models import User
from django.core.cache import cache as rate_limits
from django.core.management import CommandError, call_command
from django.db import transaction
from django.test import Client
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
from speechlab.curation.models import Change
from tests.studio.visitors import Visitor
from tests.support.studies import clip, work

LICENCES = ("CC-BY-NC-4.0", "CC0-1.0", "")
TEXTS = ("For this lab.", "For anyone.")
NAMES = ("Zoë", "Theo", "Ama")
SPELLINGS = (str, str.lower, lambda name: unicodedata.normalize("NFD", name))
ANSWERS = st.sampled_from([(True, True), (True, False), (False, True)])
STATED = st.sampled_from([(True, True), (True, True), (True, False), (False, True), (False, False)])
KILLED = st.sampled_from([False, False, True])
ANALYSIS, RELEASE = USES = 0, 1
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


def ticked(answer):
    return {name: "on" for name, agreed in zip(("analysis", "release"), answer, strict=True) if agreed}


@dataclass
class Stored:
    """What an instance holds, and so what a restore turns back."""

    terms: tuple = (TEXTS[0], LICENCES[0])
    pseudonyms: dict = field(default_factory=dict)
    spoke: dict = field(default_factory=dict)
    credited: dict = field(default_factory=dict)
    """By take: who spoke it, or to whom it was last moved."""
    held: set = field(default_factory=set)
    """Pairs of a take and a use that an earlier speaker of it refused."""
    merges: dict = field(default_factory=dict)
    """By merged speaker, oldest first: the change's id, and whom they were merged into."""
    imports: dict = field(default_factory=dict)
    releases: dict = field(default_factory=dict)


class History(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp(dir=settings.DATA))
        self.lose_the_instance()
        self.now, self.backups, self.serial = Stored(), [], count()
        # What people said and did. No restore turns this back.
        self.source, self.answers, self.accepted = {}, {}, {}
        self.names = {person: [person] for person in NAMES}
        self.withdrawn, self.erased = set(), set()
        self.visitors, self.upload_ids = {}, {}
        study = Study.objects.create(slug="s", takes=99, consent_text=TEXTS[0], licence=LICENCES[0])
        study.invitations.create()
        User.objects.create(username="owner", is_superuser=True)
        self.sign_in()

    def lose_the_instance(self):
        manage("flush", "--no-input")
        shutil.rmtree(settings.DATA / "files", ignore_errors=True)
        rate_limits.clear()
        with suppress(FileNotFoundError):
            record.log_path().replace(self.folder / "old.jsonl")

    def sign_in(self):
        self.owner = Client()
        self.owner.force_login(User.objects.get())

    def post(self, page, form=None):
        assert self.owner.post(f"/s/s/{page}", form).status_code == 302

    @contextmanager
    def request(self, killed):
        """A killed request has written its lines, and never commits. Then some command starts."""
        with transaction.atomic():
            yield
            transaction.set_rollback(killed)
        if killed:
            manage("audit")

    @property
    def study(self):
        return Study.objects.get()

    @property
    def contributors(self):
        return self.visitors.keys() & self.now.pseudonyms.keys()

    @property
    def imported(self):
        return self.now.pseudonyms.keys() - self.visitors.keys()

    @property
    def unmerged(self):
        return self.now.pseudonyms.keys() - self.now.merges.keys()

    def speaker(self, person):
        return self.study.speakers.get(pseudonym=self.now.pseudonyms[person])

    def head(self, person):
        return self.head(self.now.merges[person][1]) if person in self.now.merges else person

    def group(self, person):
        return {other for other in self.now.pseudonyms if self.head(other) == self.head(person)}

    def holder(self, take):
        return self.head(self.now.credited[take])

    def is_moved(self, take):
        return self.holder(take) != self.head(self.now.spoke[take])

    def terms_for(self, person):
        return self.now.terms if person in self.visitors else self.now.terms[1]

    def agrees(self, person, use):
        return self.answers[person][use] and (
            use == ANALYSIS or self.accepted[person] == self.terms_for(person)
        )

    def all_agree(self, person, use):
        return all(self.agrees(one, use) for one in self.group(person))

    def allows(self, take, use):
        people = self.now.spoke[take], self.holder(take)
        return (take, use) not in self.now.held and all(self.all_agree(person, use) for person in people)

    def narrow(self, person, answer):
        self.answers[person] = tuple(map(min, answer, self.answers.get(person, (True, True))))

    def answer(self, person, answer, killed):
        """Only this widens an answer, and only if it was saved."""
        if killed:
            self.narrow(person, answer)
            return
        self.answers[person], self.accepted[person] = answer, self.terms_for(person)
        self.now.held -= {
            (take, use) for take, use in self.now.held if answer[use] and self.holder(take) == person
        }

    def hold(self, take, leaving):
        self.now.held |= {(take, use) for use in USES if not self.all_agree(leaving, use)}

    def keep_strictest(self, leaving):
        narrowed = {}
        for person in set().union(*map(self.group, leaving)):
            said = [all(self.answers[one][use] for one in self.group(person)) for use in USES]
            others_lapsed = self.agrees(person, RELEASE) and not self.all_agree(person, RELEASE)
            narrowed[person] = said[ANALYSIS], said[RELEASE] and not others_lapsed
        self.answers |= narrowed

    def new_take(self, person):
        self.source[take := SHORTEST + len(self.source)] = person
        return take

    def store(self, take, person):
        self.now.spoke[take] = self.now.credited[take] = person

    def remove(self, takes, people=frozenset()):
        now = self.now
        for take in takes & now.spoke.keys():
            del now.spoke[take], now.credited[take]
        now.held = {(take, use) for take, use in now.held if take not in takes}
        now.releases = {name: kept - takes for name, kept in now.releases.items()}
        now.imports = {pk: kept - takes for pk, kept in now.imports.items() if kept - takes}
        for take, person in now.spoke.items():
            if person in people:  # It was misnamed, and stays with its real speaker.
                self.hold(take, person)
                now.spoke[take] = self.holder(take)
            if now.credited[take] in people:
                now.credited[take] = self.holder(take)
        for person in people:
            if onward := now.merges.pop(person, None):
                now.merges = {
                    one: (pk, onward[1] if to == person else to) for one, (pk, to) in now.merges.items()
                }
            else:
                now.merges = {one: merge for one, merge in now.merges.items() if self.head(one) != person}
            del now.pseudonyms[person]

    def own_takes(self, people):
        spoken = (take for take, person in self.now.spoke.items() if person in people)
        return {take for take in spoken if self.now.spoke[take] in self.visitors or not self.is_moved(take)}

    @initialize(answer=ANSWERS, stated=ANSWERS)
    def begin_with_some_people_and_a_backup(self, answer, stated):
        self.join(answer)
        self.import_folder(NAMES[0], 0, str, stated, False)
        self.import_folder(NAMES[1], 0, str, (True, True), False)
        self.back_up()

    @rule(answer=ANSWERS)
    def join(self, answer):
        ticks = {"analysis": "", "release": ""} | ticked(answer)
        person = f"contributor {next(self.serial)}"
        self.visitors[person] = Visitor(self.study.invitations.get(), own_device="on", **ticks)
        self.now.pseudonyms[person] = self.visitors[person].speaker.pseudonym
        self.answer(person, answer, False)
        self.send(self.new_take(person))

    @precondition(lambda self: self.contributors)
    @rule(choice=CHOICE)
    def record(self, choice):
        self.send(self.new_take(pick(self.contributors, choice)))

    @rule(choice=CHOICE)
    def send_an_old_take_again(self, choice):
        self.send(pick(self.upload_ids.keys() & self.erased or self.upload_ids, choice))

    def send(self, take):
        person, upload_id = self.source[take], self.upload_ids.setdefault(take, uuid.uuid4())
        status = self.visitors[person].upload("3", audio(take), id=upload_id).status_code
        if take in self.now.spoke:
            assert status == 200
        elif person not in self.now.pseudonyms:
            assert status == (410 if person in self.withdrawn else 403)
        elif take in self.erased:
            assert status == 410
        elif self.accepted[person] != self.now.terms:
            assert status == 428
        else:
            assert status == 201
            self.store(take, person)

    @precondition(lambda self: self.contributors)
    @rule(choice=CHOICE, answer=ANSWERS, killed=KILLED)
    def change_consent(self, choice, answer, killed):
        person, form = pick(self.contributors, choice), {"version": self.study.consent_version}
        with self.request(killed):
            assert self.visitors[person].post("consent/", form | ticked(answer)).status_code == 302
        self.answer(person, answer, killed)

    @precondition(lambda self: self.imported)
    @rule(choice=CHOICE, answer=STATED, killed=KILLED)
    def enter_an_answer(self, choice, answer, killed):
        speaker = self.speaker(person := pick(self.imported, choice))
        page = self.owner.get(f"/s/s/coverage/{speaker.pk}/", follow=True)
        form = {"name": speaker.name, "seen": dict(page.context["imported"])[speaker].pk}
        with self.request(killed):
            self.post("coverage/consent", form | {"licence": self.now.terms[1]} | ticked(answer))
        self.answer(person, answer, killed)

    @rule(text=st.sampled_from(TEXTS), licence=st.sampled_from(LICENCES))
    def change_terms(self, text, licence):
        study = self.study
        study.consent_text, study.licence = self.now.terms = text, licence
        study.save()

    def import_table(self, person, stated, rows, takes=()):
        (folder := self.folder / f"corpus-{next(self.serial)}").mkdir()
        for take in takes:
            (folder / f"{take}.wav").write_bytes(audio(take))
        answers = ",".join("yes" if agreed else "no" for agreed in stated)
        lines = [f"{rows[0]},consent_analysis,consent_release", *(f"{row},{answers}" for row in rows[1:])]
        (folder / "index.csv").write_text("\n".join(lines))
        with suppress(CommandError):  # when every file is refused
            manage("import_corpus", folder, "--study", "s")
        if person not in self.withdrawn and not all(stated):
            self.narrow(person, stated)

    @rule(person=st.sampled_from(NAMES), choice=CHOICE, stated=STATED)
    def import_a_table_without_files(self, person, choice, stated):
        self.import_table(person, stated, ["speaker", pick(self.names[person], choice)])

    @rule(
        person=st.sampled_from(NAMES),
        choice=CHOICE,
        spell=st.sampled_from(SPELLINGS),
        stated=STATED,
        misnamed=st.booleans(),
    )
    def import_folder(self, person, choice, spell, stated, misnamed):
        """The folder holds a new take and every earlier one of this person, or else of everyone imported."""
        self.new_take(person)
        takes = {take for take, who in self.source.items() if who == person or (misnamed and who in NAMES)}
        rows = [f"{take}.wav,{spell(pick(self.names[person], choice))},3" for take in takes]
        self.import_table(person, stated, ["file,speaker,word", *rows], takes)
        if person in self.withdrawn or not any(self.answers.setdefault(person, (True, True))):
            return
        if person not in self.now.pseudonyms:
            newcomer = self.study.speakers.exclude(pseudonym__in=self.now.pseudonyms.values()).get()
            self.now.pseudonyms[person], self.accepted[person] = newcomer.pseudonym, self.now.terms[1]
        self.now.imports[self.study.imports.latest("pk").pk] = new = (
            takes - self.erased - self.now.spoke.keys()
        )
        for take in new:
            self.store(take, person)

    def undoable(self):
        released = set().union(*self.now.releases.values())
        return [pk for pk, takes in self.now.imports.items() if not takes & released]

    @precondition(undoable)
    @rule(choice=CHOICE)
    def undo_an_import(self, choice):
        self.post(f"imports/{(pk := pick(self.undoable(), choice))}/undo/")
        takes, spoke = self.now.imports[pk], self.now.spoke
        needed = {person for take in spoke.keys() - takes for person in (spoke[take], self.holder(take))}
        emptied = {spoke[take] for take in takes} - needed - self.visitors.keys()
        self.keep_strictest(emptied)
        self.remove(takes, emptied)

    @precondition(lambda self: self.imported & self.unmerged)
    @rule(choice=CHOICE)
    def rename(self, choice):
        person, name = pick(self.imported & self.unmerged, choice), f"Name {next(self.serial)}"
        self.post(f"coverage/{self.speaker(person).pk}/rename", {"name": name})
        self.names[person].append(name)

    @precondition(lambda self: self.now.spoke and len(self.unmerged) > 1)
    @rule(first=CHOICE, second=CHOICE)
    def move_a_take(self, first, second):
        take = pick(self.now.spoke, first)
        target = pick(self.unmerged - {self.holder(take)}, second)
        page = f"recordings/bulk?id={Recording.objects.get(length=take).pk}"
        seen = self.owner.get(f"/s/s/{page}").context["seen"]
        self.post(page, {"action": "move", "to": self.speaker(target).pk, "seen": seen})
        if self.is_moved(take):
            self.hold(take, self.holder(take))
        self.now.credited[take] = target

    @precondition(lambda self: len(self.unmerged) > 1)
    @rule(first=CHOICE, second=CHOICE)
    def merge(self, first, second):
        source = pick(self.unmerged, first)
        target = pick(self.unmerged - {source}, second)
        self.post(f"coverage/{self.speaker(source).pk}/merge?into={self.speaker(target).pk}")
        self.now.merges[source] = Change.objects.latest("pk").pk, target

    @precondition(lambda self: self.now.merges)
    @rule()
    def undo_the_last_merge(self):
        _, (pk, _) = self.now.merges.popitem()
        self.post(f"changes/{pk}/undo")

    @precondition(lambda self: len(self.unmerged) > 1)
    @rule(first=CHOICE, second=CHOICE)
    def back_up_a_mistaken_merge(self, first, second):
        self.merge(first, second)
        self.back_up()
        self.undo_the_last_merge()

    @precondition(lambda self: self.now.spoke)
    @rule()
    def release(self):
        make_release(self.study, name := f"v{next(self.serial)}")
        self.now.releases[name] = set(self.now.spoke)

    @precondition(lambda self: self.now.spoke)
    @rule(choice=CHOICE, killed=KILLED)
    def erase_a_take(self, choice, killed):
        rows = Recording.objects.filter(length=(take := pick(self.now.spoke, choice)))
        with self.request(killed):
            if visitor := self.visitors.get(self.source[take]):
                assert visitor.post(f"takes/{rows.get().pk}/delete/").status_code == 302
            else:
                erasure.erase_takes(self.study, rows)
        self.erased.add(take)
        self.remove({take})

    def may_withdraw(self):
        return self.now.pseudonyms.keys() | (self.answers.keys() & set(NAMES)) - self.withdrawn

    @precondition(may_withdraw)
    @rule(choice=CHOICE, killed=KILLED)
    def withdraw(self, choice, killed):
        """Someone whose import was undone, or who only ever refused, can withdraw too."""
        person = pick(self.may_withdraw(), choice)
        name = pick(self.names.get(person) or [self.now.pseudonyms[person]], choice)
        with self.request(killed):
            manage("withdraw", "--study", "s", name.upper(), "--no-input")
        gone = {person} & self.now.pseudonyms.keys() if person not in self.unmerged else self.group(person)
        takes = self.own_takes(gone) | {take for take, who in self.now.credited.items() if who in gone}
        self.withdrawn |= gone | {person}
        self.erased |= takes
        self.keep_strictest(gone)
        self.remove(takes, gone)

    @rule()
    def back_up(self):
        manage("backup", path := self.folder / f"backup-{len(self.backups)}.zip")
        self.backups.append((path, deepcopy(self.now)))

    @rule(choice=CHOICE)
    def restore(self, choice):
        """It erases the takes that were erased, and those people's own. Whatever else they held goes back."""
        path, stored = self.backups[-1 - choice % len(self.backups)]
        self.lose_the_instance()
        manage("restore", path, "--erasures", self.folder / "old.jsonl")
        self.sign_in()
        now = self.now = deepcopy(stored)
        gone = self.withdrawn & now.pseudonyms.keys()
        for source, (_, target) in reversed(stored.merges.items()):
            if target in gone and target not in now.merges:
                del now.merges[source]
        moved_in = {take for take in now.spoke if self.holder(take) in gone}
        lost = self.erased | self.own_takes(gone) | {take for take in moved_in if now.spoke[take] in gone}
        now.credited |= {take: now.spoke[take] for take in moved_in}
        self.remove(lost, gone)

    @invariant()
    def nothing_erased_returns_and_nobody_else_loses_a_take(self):
        work(automatic=False)
        study, aliases = self.study, self.now.pseudonyms
        assert set(study.speakers.values_list("pseudonym", flat=True)) == set(aliases.values())
        filed = sorted(study.recordings.values_list("length", "speaker__pseudonym"))
        assert filed == sorted((take, aliases[self.holder(take)]) for take in self.now.spoke)
        for release in study.releases.all():
            assert (
                set(release.items.values_list("recording__length", flat=True))
                == self.now.releases[release.name]
            )
        stored = {files.read(path) for path in files.walk(files.study_path(study, files.ORIGINALS))}
        assert stored == set(map(audio, self.now.spoke))

    @invariant()
    def only_what_was_agreed_to_may_be_used(self):
        study, takes = self.study, self.now.spoke
        out = publication.publishable(study.recordings.all()).values_list("length", flat=True)
        assert set(out) == {take for take in takes if self.allows(take, RELEASE)}
        heard = study.recordings.analysable().values_list("length", flat=True)
        assert set(heard) == {take for take in takes if self.allows(take, ANALYSIS)}
        names = set(publication.public_names(study).values())
        assert names >= {alias for one, alias in self.now.pseudonyms.items() if not self.agrees(one, RELEASE)}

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
        allowed = {take for take in self.now.releases.get(name, self.now.spoke) if self.allows(take, RELEASE)}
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
