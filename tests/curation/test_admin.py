import pytest
from django.apps import apps
from django.contrib import admin
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import Permission, User
from django.urls import reverse
from django.utils import timezone

from recognizer.evaluation.settings import Settings
from speechlab.accounts.setup import new_setup_path
from speechlab.api.models import Token
from speechlab.common.tokens import new_token
from speechlab.corpus import files, word_requests
from speechlab.corpus.exporting.releases import make_release
from speechlab.corpus.models import Decision, Membership, Recording, Role, Speaker, Study
from speechlab.curation import edits, roles, speakers
from speechlab.curation.models import Change, Suspicion
from speechlab.experiments import runs
from speechlab.experiments.models import Score
from speechlab.jobs.models import Heartbeat
from speechlab.studio import contributors
from tests.support.studies import work

OURS = [model for model in apps.get_models() if model.__module__.startswith("speechlab.")]
MODELS = [model for model in OURS if model._meta.app_label != "common"]


def page(model, view, *arguments):
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_{view}", args=arguments)


def posted(take, **changes):
    return {"transcript": take.transcript, "status": take.status, "seen": take.version} | changes


@pytest.fixture
def a_row_of_everything(study, take, owner):
    runs.start(study, Settings(["mfcc"], ["dtw"], "loo"))
    work(automatic=False)
    make_release(study, "v1")
    contributor = contributors.enrol(study, new_token(), analysis=True, release=True, details={})
    word_requests.ask_again(contributor.speaker, {"1": 1})
    edits.undo(speakers.merge(take.speaker, contributor.speaker, owner), owner)
    roles.new_link(study, owner, Role.VIEWER)
    new_setup_path()
    Token.issue(owner, "A script")
    Suspicion.objects.get_or_create(recording=take, defaults={"study": study, "score": 1})
    Heartbeat.objects.create(name="worker", seen=timezone.now())
    study.noises.create(name="hum.wav", length=1)
    study.milestones.create(recordings=1, speakers=1, totals=[])
    for rows in (study.invitations, study.personal_codes, study.sweeps, study.uploads, study.imports):
        rows.create()


def test_every_model_opens_and_shows_no_secret(admin_client, a_row_of_everything):
    assert [model for model in MODELS if not admin.site.is_registered(model)] == []
    for model in MODELS:
        if not (row := model.objects.first()):
            assert admin_client.get(page(model, "changelist")).status_code == 200, model
            continue
        secrets = [str(value) for name, value in vars(row).items() if name.endswith(("digest", "seed"))]
        for url in (page(model, "changelist"), page(model, "change", row.pk)):
            shown = admin_client.get(url)
            assert shown.status_code == 200, url
            assert not any(secret in shown.text for secret in secrets), url
        assert admin_client.get(page(model, "delete", row.pk)).status_code in (200, 403)


def test_staff_with_every_permission_still_see_no_study(client, take):
    staff = User.objects.create_user("staff", is_staff=True)
    staff.user_permissions.set(Permission.objects.all())
    client.force_login(staff)
    assert client.get(page(Recording, "change", take.pk)).status_code == 403


def test_an_edit_is_logged_outdates_runs_and_can_be_undone(admin_client, admin_user, study, take):
    revision = Study.objects.get().revision
    admin_client.post(
        page(Recording, "change", take.pk), posted(take, transcript="Seven", crop_start=0, crop_end=900)
    )
    take.refresh_from_db()
    assert (take.transcript, take.crop, take.version) == ("7", (0, 900), 1)
    assert Study.objects.get().revision == revision + 1 and Change.objects.get().user == admin_user
    assert "Edited crop end, crop start, transcript" in admin_client.get("/s/digits/changes/").text
    edits.undo(Change.objects.get(), admin_user)
    assert Recording.objects.get(pk=take.pk).transcript == "0"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"seen": 5, "status": "accepted"}, "changed this recording"),
        ({"transcript": "eleven"}, "eleven"),
        ({"status": "rejected"}, "Give a reason"),
        ({"crop_start": 5}, "both ends"),
    ],
)
def test_the_admin_refuses_what_the_workbench_refuses(admin_client, take, changes, cause):
    assert cause in admin_client.post(page(Recording, "change", take.pk), posted(take, **changes)).text
    assert Recording.objects.get(pk=take.pk).version == 0


def test_only_an_imported_speakers_consent_can_be_edited(admin_client, study, take):
    contributor = contributors.enrol(study, new_token(), analysis=False, release=True, details={})
    for speaker, expected in ((take.speaker, (True, False)), (contributor.speaker, (False, True))):
        url = page(Speaker, "change", speaker.pk)
        seen = admin_client.get(url).context["adminform"].form.initial["seen"]
        assert (
            admin_client.post(url, {"details": "{}", "consent_analysis": "on", "seen": seen}).status_code
            == 302
        )
        assert Speaker.objects.values_list(*speakers.CONSENTS).get(pk=speaker.pk) == expected
    assert Change.objects.get().values == {"consent_release": False}


@pytest.mark.parametrize("what", ["recording", "sitting", "speaker", "study"])
@pytest.mark.parametrize("in_bulk", [False, True])
def test_deleting_goes_through_erasure(
    admin_client, study, take, what, in_bulk, django_capture_on_commit_callbacks
):
    row = getattr(take, what, take)
    bulk = {"action": "delete_selected", "_selected_action": row.pk} if in_bulk else {}
    url = page(type(row), "changelist") if in_bulk else page(type(row), "delete", row.pk)
    with django_capture_on_commit_callbacks(execute=True):
        assert admin_client.post(url, {"post": "yes"} | bulk).status_code == 302
    assert (
        not Recording.objects.filter(pk=take.pk).exists()
        and Decision.objects.exclude(kind="consent").exists()
    )
    assert files.original_path(study, take.sha256) not in files.walk(files.STUDIES)
    assert LogEntry.objects.get().object_repr == f"{what} {row.pk}"


def test_derived_rows_are_read_only(admin_client, a_row_of_everything):
    for model in (Score, Suspicion, Change, Decision):
        pk = model.objects.first().pk
        for url in (page(model, "add"), page(model, "change", pk), page(model, "delete", pk)):
            assert admin_client.post(url, {"post": "yes"}).status_code == 403


def test_the_only_owner_can_be_neither_demoted_nor_deleted(admin_client, study, owner):
    membership = owner.memberships.get()
    assert "only owner" in admin_client.post(page(Membership, "change", membership.pk), {"role": 1}).text
    for url in (page(Membership, "delete", membership.pk), page(User, "delete", owner.pk)):
        assert admin_client.post(url, {"post": "yes"}).status_code == 403
    again = admin_client.post(page(Membership, "add"), {"study": study.pk, "user": owner.pk, "role": 1})
    assert "already exists" in again.text
