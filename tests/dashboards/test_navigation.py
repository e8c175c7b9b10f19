import re

import pytest

from speechlab.corpus.models import Role
from tests.support.studies import member

EVERY_PLACE = ["Collect", "Curate", "Evaluate", "Use", "Settings"]


def row(page, name):
    """The address, mark and title of each link in one row of the navigation."""
    (links,) = re.findall(rf'(?s)<div class="{name}">(.*?)</div>', page.text)
    return re.findall(r'<a href="([^"]+)"( aria-current="\w+")?>([^<]+)</a>', links)


def marked(page):
    return [title for name in ("places", "tabs") for _, mark, title in row(page, name) if mark]


@pytest.mark.parametrize("role", Role)
def test_each_role_sees_only_what_it_may_open_and_every_tab_marks_itself(client, study, role):
    client.force_login(member(study, role))
    places = row(client.get(f"/s/{study.slug}/"), "places")
    assert [title for *_, title in places] == EVERY_PLACE[: 5 if role == Role.OWNER else 4]
    for first, _, place in places:
        for address, _, title in row(client.get(first), "tabs"):
            page = client.get(address)
            assert (page.status_code, marked(page)) == (200, [place, title])


def test_a_page_without_a_tab_marks_the_one_that_leads_to_it(curator, study):
    take = study.recordings.first().pk
    for address, expected in {
        "runs/new/": ["Evaluate", "Runs"],
        "changes/": ["Curate", "Recordings"],
        f"recordings/{take}/": ["Curate", "Recordings"],
        f"recordings/{take}/?from=queue": ["Curate", "Review"],
    }.items():
        assert marked(curator.get(f"/s/{study.slug}/{address}")) == expected


def test_the_teaching_page_opens_the_form_on_each_of_its_recipes(curator, study):
    page = curator.get(f"/s/{study.slug}/teaching/").text
    links = {name: address for address, name in re.findall(r'href="([^"]+\?recipe=([^"]+))"', page)}
    assert set(links) == {"system-a", "system-b", "system-c", "adapted"}
    for name, address in links.items():
        assert re.findall(r'name="recipe" value="([^"]+)" checked', curator.get(address).text) == [name]
    assert "Compare systems A, B and C" in page and "Run the study" in page and "send_features" in page
