"""No file that leaves the site gives the name of a speaker who refused release."""

import io
import re
import zipfile
from base64 import b64decode

from django.urls import reverse

from recognizer.evaluation.settings import Settings
from speechlab.corpus.models import Speaker
from speechlab.experiments import runs
from tests.dashboards.reading import addresses
from tests.dashboards.staging import finish, stage_study, url


def everything_in(response):
    """A file's name and text, with what it holds as an archive or as inline pictures."""
    assert response.status_code == 200
    parts = [response["Content-Disposition"].encode(), response.content]
    if response["Content-Type"] == "application/zip":
        archive = zipfile.ZipFile(io.BytesIO(response.content))
        parts += map(archive.read, archive.namelist())
    parts += map(b64decode, re.findall(rb'svg\+xml;base64,([^"]+)', response.content))
    return b" ".join(parts).decode("latin-1").lower()


def test_files_give_a_pseudonym_where_the_pages_give_the_name(db, admin_client):
    study = stage_study(dict.fromkeys(["refuser", "willing"], "0011"))
    refuser = study.speakers.get(name="refuser")
    study.speakers.update(consent_release=True)
    settings = Settings(["mfcc", "plp"], ["dtw"], "pooled")
    run = runs.start(study, settings, speaker_ids=study.speakers.values_list("pk", flat=True))
    finish(lambda system, recording: "1" if system.features == "plp" else None)
    Speaker.objects.filter(pk=refuser.pk).update(consent_release=False, name="renamed")

    pages = [
        url("speakers", run),
        url("speaker", run, refuser.pk),
        f"{url('result', run, 1)}?speaker={refuser.pk}",
    ]
    pages.append(reverse("dashboards:study", args=[study.slug]))
    pages.append(f"{reverse('dashboards:compare', args=[study.slug])}?a={run.pk}.0&b={run.pk}.1")
    wanted = r"\.(csv|svg|trn|json|zip)$|report\.html$"
    files = {address for page in pages for address in addresses(admin_client, page, wanted)}
    contents = {address: everything_in(admin_client.get(address)) for address in files}
    assert [address for address, text in contents.items() if re.search("refuser|renamed", text)] == []
    assert sum(refuser.pseudonym in text for text in contents.values()) > 15
    assert sum("willing" in text for text in contents.values()) > 8
    assert "refuser" in admin_client.get(f"{pages[0]}?figure=by-speaker.svg&inline").text
