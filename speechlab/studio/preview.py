"""An owner's walk through a contributor's pages, in any language. It records and stores nothing."""

from collections import Counter
from dataclasses import asdict
from typing import Any

from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext

from speechlab.corpus.access import study_view
from speechlab.corpus.models import Role, Study
from speechlab.studio import prompt_files
from speechlab.studio.confusions import confusions
from speechlab.studio.consent_forms import ConsentForm, JoinForm
from speechlab.studio.joining import minutes_needed
from speechlab.studio.languages import editing
from speechlab.studio.languages.catalogue import activated, active
from speechlab.studio.languages.views import catalogue_at
from speechlab.studio.links import link_and_code
from speechlab.studio.models import Invitation
from speechlab.studio.pages import OWN_PAGES, page
from speechlab.studio.prompts import Prompt

SCREENS = {
    "join": "Joining",
    "record": "Recording",
    "results": "Results",
    "live": "Try it",
    "takes": "Your data",
    "who": "Who is there",
    "consent": "Changed terms",
    "withdraw": "Withdrawing",
    "farewell": "Withdrawn",
    "closed": "Closed link",
    "messages": "Hints and faults",
}
FEEDBACK_SCREENS = ("results", "live")
PSEUDONYM = "abcd2345"
EXAMPLE_WORDS = 4


def _example_scores(study: Study) -> dict[str, Any]:
    """Return made-up results, in which the first word is once heard as the last."""
    words = study.words[:EXAMPLE_WORDS]
    counts = {word["label"]: Counter({word["label"]: 5}) for word in words}
    counts[words[0]["label"]].update({words[0]["label"]: -1})
    counts[words[0]["label"]].update([words[-1]["label"]])
    tally = {"words": 5 * len(words), "wer": 1 / (5 * len(words))}
    doubtful = [{"pk": 0, "said": words[0]["prompt"], "wrong": True, "rival": words[-1]["prompt"]}]
    return {
        "found": {"tally": tally},
        "right": 5 * len(words) - 1,
        "doubtful": doubtful,
        **confusions(study, counts),
    }


def _context(study: Study, screen: str, links: dict[str, str]) -> dict[str, Any]:
    match screen:
        case "who":
            return {"pseudonym": ""}
        case "join":
            newest = study.invitations.filter(revoked=False).order_by("pk").last()
            return {
                "form": JoinForm(newest or Invitation(study=study)),
                "minutes": minutes_needed(study),
                "pseudonym": "",
            }
        case "record":
            prompts = [asdict(Prompt(word["label"], word["prompt"])) for word in study.words]
            after = links["results" if study.feedback else "takes"]
            return {"prompts": prompts, "after": after, "sitting": 1, **prompt_files.for_recorder(study)}
        case "results":
            return _example_scores(study)
        case "live":
            return {"has_templates": True}
        case "takes" | "withdraw":
            takes = [{"text": word["prompt"], "counts": True} for word in study.words[:EXAMPLE_WORDS]]
            return {"takes": takes, "count": len(takes), "page": Paginator(takes, EXAMPLE_WORDS).page(1)}
        case "consent":
            return {"form": ConsentForm(study), "changed": True, "agreed": timezone.now()}
        case "farewell":
            return {"withdrawn": True, "pseudonym": ""}
        case "closed":
            reason = gettext("This invitation has ended. Ask the organiser for a new link.")
            return {"reason": reason, "pseudonym": ""}
    # What the code says, as against a template, appears only when something calls for it.
    entries = editing.entries(study, active())
    hints = [entry for entry in entries if any(not name.endswith(".html") for name in entry.message.files)]
    return {"hints": [hint.text or hint.english for hint in hints], "pseudonym": ""}


@study_view(Role.OWNER)
def preview(request: HttpRequest, study: Study, tag: str, screen: str) -> HttpResponse:
    catalogue = catalogue_at(study, tag)
    names = [name for name in SCREENS if study.feedback or name not in FEEDBACK_SCREENS]
    if screen not in names:
        raise Http404("The preview has no such page.")
    addresses = {name: reverse("studio:preview", args=[study.slug, tag, name]) for name in names}
    if request.method == "POST":
        return redirect(addresses[names[(names.index(screen) + 1) % len(names)]])
    links = {name: addresses.get(name, addresses[screen]) for name in OWN_PAGES}
    paid = study.invitations.exclude(completion_code="").order_by("pk").last()
    context: dict[str, Any] = {
        "study": study,
        "preview": {"screens": [(SCREENS[n], addresses[n], n == screen) for n in names]},
        "links": links,
        "just_finished": False,
        "pseudonym": PSEUDONYM,
        "gets_feedback": study.feedback,
        "can_hand_over": True,
        "private": link_and_code(request, addresses["join"]),
        "completion_code": paid and paid.code_for(study.sittings),
    }
    with activated(catalogue):
        return page(request, screen, **context | _context(study, screen, links))
