"""Links as people pass them on: in full, and as a QR code."""

from typing import Any

import segno
from django.http import HttpRequest
from django.urls import reverse

from speechlab.common.tokens import public_link
from speechlab.studio.languages import catalogue, choosing
from speechlab.studio.models import Contributor


def link_and_code(request: HttpRequest, path: str) -> dict[str, Any]:
    """Return the context of `studio/link.html`."""
    link = public_link(request, path)
    qr = segno.make_qr(link, error="m").svg_data_uri(light="#fff", omitsize=True)
    return {"path": path, "link": link, "qr": qr}


def private_link(request: HttpRequest, contributor: Contributor) -> dict[str, Any] | None:
    """Return a contributor's private link in the language that they are reading, if the device holds it."""
    if not contributor.token:
        return None
    query = {choosing.PARAMETER: catalogue.active().tag}
    return link_and_code(request, reverse("studio:resume", args=[contributor.token], query=query))
