"""What leaves the site with a voice in it. It takes a curator, and the speaker's consent to release."""

from django.core.exceptions import PermissionDenied
from django.http import HttpResponse

from speechlab.corpus.models import Speaker
from speechlab.dashboards.downloads.files import attachment
from speechlab.experiments import live


def template_set_file(speaker: Speaker) -> HttpResponse:
    speaker = speaker.merged_into or speaker
    if not speaker.consent_release:
        raise PermissionDenied(
            f"{speaker} has not agreed to release, and a template set is made from their voice."
        )
    data = live.template_set(speaker).to_bytes()
    return attachment(f"templates-{speaker.pseudonym}.npz", data, "application/octet-stream")
