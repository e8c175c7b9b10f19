"""The five places of a study, and the pages in each."""

from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

from django import template
from django.urls import resolve, reverse

from speechlab.corpus.models import Role

register = template.Library()


@dataclass(frozen=True)
class Tab:
    """A page in the navigation. Whoever may open its view sees it."""

    title: str
    route: str
    also: tuple[str, ...] = ()
    """Patterns for the addresses in the study that it stands for, besides its own and those below that."""


PLACES = {
    "Collect": (
        Tab("Invitations", "studio:invitations"),
        Tab("Languages", "studio:languages"),
        Tab("Prompts", "studio:prompt_files"),
        Tab("Import and export", "exchange:index", ("import*", "export/", "releases/")),
    ),
    "Curate": (
        Tab("Recordings", "curation:recordings", ("changes/*",)),
        Tab("Review", "curation:queue"),
        Tab("Coverage", "curation:coverage"),
    ),
    "Evaluate": (
        Tab("Results", "dashboards:study"),
        Tab("Runs", "dashboards:runs", ("sweeps/*", "compare/")),
        Tab("How much data?", "dashboards:growth"),
        Tab("Noise", "lab:index"),
        Tab("Listeners", "dashboards:listening_tests"),
        Tab("Teaching", "lab:teaching", ("lab/*reduction/",)),
    ),
    "Use": (Tab("Recognisers", "recognisers:use", ("runs/*/recogniser*",)),),
    "Settings": (
        Tab("Study", "studio:settings", ("delete/",)),
        Tab("Team", "curation:members"),
    ),
}


@dataclass(frozen=True)
class Link:
    title: str
    address: str
    current: bool


@register.inclusion_tag("navigation.html", takes_context=True)
def navigation(context: template.Context, route: str = "") -> dict[str, Any]:
    """Return the places that the reader may open, and the tabs of the current one.

    The current tab is that of `route`, or else the one with the longest pattern that fits the page's address.
    """
    study = context["study"]
    root = reverse("dashboards:study", args=[study.slug])
    addresses = {tab: reverse(tab.route, args=[study.slug]) for tabs in PLACES.values() for tab in tabs}
    here = (reverse(route, args=[study.slug]) if route else context["request"].path).removeprefix(root)

    def fit(tab: Tab) -> int:
        patterns = (f"{addresses[tab].removeprefix(root)}*", *tab.also)
        return max((len(pattern) for pattern in patterns if fnmatchcase(here, pattern)), default=0)

    def may_open(tab: Tab) -> bool:
        return Role(study.role).includes(resolve(addresses[tab]).func.role)  # type: ignore[attr-defined]

    current = max(addresses, key=fit)
    places, beside = [], []
    for title, tabs in PLACES.items():
        if links := [Link(tab.title, addresses[tab], tab is current) for tab in tabs if may_open(tab)]:
            places.append(Link(title, links[0].address, current in tabs))
        if current in tabs:
            beside = links
    return {"places": places, "tabs": beside}
