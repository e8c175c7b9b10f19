import csv
import gettext
import io
import re
from html.parser import HTMLParser
from unittest.mock import Mock

import pytest
from django.conf import settings
from django.db import OperationalError
from django.test import Client
from django.utils import translation

from recognizer.data.vocabulary import PRESETS
from speechlab.corpus import consent
from speechlab.corpus.models import Study
from speechlab.corpus.terms import DEFAULT_CONSENT
from speechlab.studio import joining, preview
from speechlab.studio.languages import editing, shipped
from speechlab.studio.languages.catalogue import Catalogue
from speechlab.studio.languages.extraction import extract_messages
from speechlab.studio.languages.language import language
from speechlab.studio.models import Translation
from tests.studio.visitors import Tab, Visitor, join_path
from tests.support.studies import work

TRANSLATED = sorted(set(PRESETS) - {"en"})
EDITOR = "/s/digits/collect/languages/"


class Texts(HTMLParser):
    """What a page says, without its names, links and technical details."""

    def __init__(self, html):
        super().__init__()
        self.found, self._skipped = [], None
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        named = dict(attributes)
        if not self._skipped and (tag in ("script", "aside") or named.get("translate") == "no"):
            self._skipped = tag
        for name in ("aria-label", "title", "alt", "placeholder", "data-confirm", "data-message"):
            self.handle_data(named.get(name) or "")

    def handle_endtag(self, tag):
        self._skipped = None if tag == self._skipped else self._skipped

    def handle_data(self, data):
        if not self._skipped and data.strip():
            self.found.append(data.strip())


def english_in(response):
    return [text for text in Texts(response.text).found if re.search("[A-Za-z]", text)]


@pytest.fixture
def arabic(study):
    study.title, study.language, study.details_asked = "أرقام", "ar", ["gender", "age", "accent"]
    study.words = [
        word | {"prompt": preset.prompt}
        for word, preset in zip(study.words, PRESETS["ar"].words, strict=False)
    ]
    study.save()
    return study


def key_of(study, english, tag="cy"):
    return [
        entry.key for entry in editing.entries(study, Catalogue(tag)) if entry.english.startswith(english)
    ]


def test_the_catalogues_hold_exactly_the_texts_of_the_source():
    def summary(catalogue):
        return {
            message.id: sorted(name for name, _ in message.locations) for message in catalogue if message.id
        }

    stored = summary(shipped.read_catalogue(shipped.TEMPLATE))
    assert summary(extract_messages()) == stored, "run manage.py update_catalogues"
    assert set(shipped.tags()) == set(PRESETS)


@pytest.mark.parametrize("tag", TRANSLATED)
def test_every_text_is_translated_in_every_form_with_its_placeholders(tag):
    entries = [entry for entry in editing.entries(Study(), Catalogue(tag)) if entry.message.files]
    assert [entry.english for entry in entries if not entry.text] == []
    assert editing.apply(entries, {}), [(entry.english, entry.error) for entry in entries if entry.error]
    assert [e.english for e in entries if e.text == e.english and " " in e.english] == []
    formula = gettext.c2py(shipped.read_catalogue(shipped.catalogue_path(tag)).plural_expr)
    assert all(formula(n) == language(tag).plural_form(n) for n in range(1200))


def test_no_script_has_a_sentence_outside_gettext():
    literal = r"""(?:"[^"\n]*"|`[^`]*`)"""
    not_shown = rf"/\*.*?\*/|// [^\n]*|(?:n?gettext|Error)\({literal}(?:, {literal})?"
    sentence = re.compile(r".([A-Z][a-z]+([ ,.:…]|.$)|.*\b[a-z]+ [a-z]+ [a-z]+\b)")
    loose = {}
    for path in (settings.ASSETS / "static" / "studio").glob("*.js"):
        source = re.sub(not_shown, "", path.read_text(), flags=re.DOTALL)
        loose[path.name] = set(filter(sentence.match, re.findall(literal, source)))
    assert '"Speak now."' in loose.pop("prompt-files.js")  # an owner's page, which is in English
    assert set().union(*loose.values()) == {'"Id"', '"Key"', '"Script error."', "`Bearer ${take.ticket}`"}


def test_no_template_has_text_outside_a_translation():
    marked = r"{% blocktranslate.*?{% endblocktranslate %}|{% block tab_\w+ %}page|{%.*?%}|{{.*?}}|{#.*?#}"
    for path in (settings.ASSETS / "templates" / "studio").glob("*.html"):
        texts = Texts(re.sub(marked, "", path.read_text(), flags=re.DOTALL)).found
        assert [text for text in texts if re.search("[A-Za-z]", text)] == [], path.name


def test_pages_refusals_and_the_preview_hold_no_english_and_researchers_pages_no_arabic(
    monkeypatch, admin_client, arabic, invitation
):
    visitor = Visitor(invitation)
    visitor.record_all()
    work(automatic=False)
    pages = (
        "",
        "standing",
        "results/",
        "results/scores",
        "live/",
        "takes/",
        "consent/",
        "withdraw/",
        "nothing",
    )
    responses = [visitor.get(page) for page in pages]
    responses += [admin_client.get(f"{EDITOR}ar/preview/{screen}/") for screen in preview.SCREENS]
    responses += [Client().post(join_path(invitation), {"version": 1, "age": "?", "accent": "x" * 99})]
    assert {response.status_code for response in responses} == {200, 404}

    browser, path = Client(enforce_csrf_checks=True, headers={"Accept": "text/html"}), join_path(invitation)
    refusals = [
        browser.post(path),
        browser.post(path, {"accent": "x" * 3_000_000}),
        browser.get(visitor.home),
    ]
    for fault in (OperationalError("database is locked"), KeyError()):
        monkeypatch.setattr(joining, "minutes_needed", Mock(side_effect=fault))
        refusals.append(Client(raise_request_exception=False, headers={"Accept": "text/html"}).get(path))
    assert [response.status_code for response in refusals] == [403, 413, 403, 503, 500]
    for response in (*responses, *refusals):
        said = [text for text in english_in(response) if re.search("[A-Za-z]", re.sub(r"\{\w+\}", "", text))]
        assert said == [], response.request["PATH_INFO"]

    assert "Copy" in english_in(admin_client.get("/s/digits/collect/", headers={"Accept-Language": "ar"}))
    assert translation.gettext("Copy") == "Copy"


@pytest.mark.parametrize(
    ("of_study", "of_browser", "shown"),
    [("pt-BR", "de", "pt"), ("cy", "fr-CA,de;q=0.5", "fr"), ("", "cy", "en"), ("zh-Hans", "", "zh")],
)
def test_the_studys_language_comes_before_the_browsers(client, invitation, of_study, of_browser, shown):
    Study.objects.update(language=of_study)
    page = client.get(join_path(invitation), headers={"Accept-Language": of_browser}).text
    assert f'<html lang="{shown}"' in page


def test_the_words_that_were_read_are_stored_with_the_consent(client, arabic, invitation):
    arabic.licence = "CC-BY-4.0"
    arabic.save()
    page = client.get(join_path(invitation) + "?lang=he")
    digest = re.search(r'name="wording" value="(\w+)"', page.text)[1]
    words = consent.words_read(consent.latest(Visitor(invitation, client=client, wording=digest).speaker))
    assert "פרסום לציבור" in words and "CC-BY-4.0" in words
    assert all(line in " ".join(Texts(page.text).found) for line in words.splitlines())


def test_an_owner_adds_a_language_with_its_plurals_and_their_own_texts(admin_client, study, invitation):
    study.instructions, study.sittings = "Speak.\r\nClearly.", 3
    study.save()
    answers = dict(
        zip(key_of(study, "You record on"), [f"{{count}} 100% #{n}" for n in range(6)], strict=True)
    )
    answers |= {key_of(study, "Agree and")[0]: '<b>"Cytuno"</b> 5%', key_of(study, "Speak.")[0]: "Siaradwch."}
    assert admin_client.post(f"{EDITOR}cy/", answers | {"first": "on"}).status_code == 302
    page = Client().get(join_path(invitation)).text
    assert '<html lang="cy"' in page and "3 100% #3" in page and "Siaradwch." in page
    assert "&lt;b&gt;&quot;Cytuno&quot;&lt;/b&gt; 5%" in page
    assert "Public release" in page and "computer model" not in page


@pytest.mark.parametrize(
    ("text", "cause"), [("Trwydded", "must include {licence}"), ("{trwydded}", "no value")]
)
def test_a_text_that_loses_its_placeholder_is_refused_and_kept_in_the_form(admin_client, study, text, cause):
    page = admin_client.post(f"{EDITOR}cy/", {key_of(study, "Licence:")[0]: text}).text
    assert cause in page and f">{text}</textarea>" in page
    assert not Translation.objects.exists()


def test_a_shipped_translation_is_labelled_until_it_is_checked_and_only_corrections_are_stored(
    admin_client, arabic, invitation
):
    label = Catalogue("ar").gettext(
        "This page was translated by a computer model, and no person has checked it."
    )
    assert label in Client().get(join_path(invitation)).text
    answers = {entry.key: entry.text for entry in editing.entries(arabic, Catalogue("ar"))}
    answers |= {key_of(arabic, "Agree and")[0]: "موافق", "checked": "on", "right_to_left": "on"}
    admin_client.post(f"{EDITOR}AR/", answers)
    assert Translation.objects.get(language="ar").texts == {"Agree and continue": ["موافق"]}
    assert label not in Client().get(join_path(invitation)).text


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8-sig", ","), ("utf-16", "\t"), ("cp1251", ";")])
def test_the_table_comes_back_from_a_spreadsheet(admin_client, study, encoding, delimiter):
    header, *rows = csv.reader(io.StringIO(admin_client.get(f"{EDITOR}uk.csv").content.decode("utf-8-sig")))
    wanted = {
        row[0]: " ".join(['- Переклад, "так";\nрядок', *re.findall(r"\{\w+\}", row[3])]) for row in rows
    }
    csv.writer(saved := io.StringIO(), delimiter=delimiter).writerows(
        [header, *([*row[:4], wanted[row[0]]] for row in rows)]
    )
    table = io.BytesIO(saved.getvalue().encode(encoding))
    assert admin_client.post(f"{EDITOR}uk/", {"table": table}).status_code == 302
    entries = editing.entries(study, Catalogue("uk", Translation.objects.get()))
    assert {entry.key: entry.text for entry in entries} == wanted


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (b"a,b\n1,2", "first row"),
        (b"key,translation\nx,y", "none of its keys"),
    ],
)
def test_a_table_that_cannot_be_used_is_refused_with_the_cause(admin_client, study, table, cause):
    assert cause in admin_client.post(f"{EDITOR}uk/", {"table": io.BytesIO(table)}).text
    assert not Translation.objects.exists()


def test_the_preview_stores_nothing(admin_client, study):
    answer = admin_client.post(f"{EDITOR}en/preview/join/", {"version": 1, "analysis": "on"}, follow=True)
    assert "rehearsal.js" in answer.text and "record.js" not in answer.text
    assert not study.speakers.exists()


@pytest.mark.parametrize(
    ("english", "text", "saved"),
    [
        ("Agree and", "Cytuno â'r gŵr", False),
        ("Agree and", "tŷ", False),
        ("Agree and", "Согласен", False),
        ("Sharing this", "Rhannu dŵr", False),
        ("Sharing this", "Rhannu â rhywun?", True),
    ],
)
def test_letters_that_a_spreadsheet_turned_into_question_marks_are_not_saved(
    admin_client, study, english, text, saved
):
    table = f"key,translation\n{key_of(study, english)[0]},{text}".encode("cp1252", errors="replace")
    page = admin_client.post(f"{EDITOR}cy/", {"table": io.BytesIO(table)}).text
    assert (Translation.objects.exists(), "question marks" in page) == (saved, not saved)


@pytest.mark.parametrize(
    ("added", "wish", "shown"),
    [
        ("zh-Hant", "zh-CN", "zh"),
        ("zh-Hant", "zh-SG", "zh"),
        ("zh-Hant", "zh-TW", "zh-Hant"),
        ("zh-TW", "zh-hk", "zh-TW"),
        ("zh-TW", "zh-Hans-HK", "zh"),
        ("pt-PT", "pt-BR", "pt"),
        ("pt-PT", "pt-AO", "pt"),
        ("pt-PT", "pt-PT-x-lisboa", "pt-PT"),
        ("cy", "iw", "he"),
        ("cy", "x-none, *", "en"),
    ],
)
def test_a_tag_finds_its_likely_script_and_region(client, study, invitation, added, wish, shown):
    Study.objects.update(language="")
    study.translations.create(language=added)
    assert (
        f'<html lang="{shown}"' in client.get(join_path(invitation), headers={"Accept-Language": wish}).text
    )


def test_a_contact_or_an_added_line_leaves_the_consent_in_the_contributors_language(
    admin_client, arabic, invitation
):
    Tab(admin_client, "/s/digits/settings/").save(contact="اسأل المعلّمة")
    assert Study.objects.get().consent_version == 1
    Tab(admin_client, "/s/digits/settings/").save(consent_text=DEFAULT_CONSENT + "\r\nشكرًا لكم")
    page = Client().get(join_path(invitation))
    assert english_in(page) == [] and "اسأل المعلّمة" in page.text and "شكرًا لكم" in page.text
    invitation.study.refresh_from_db()
    assert "اسأل المعلّمة" in consent.words_read(consent.latest(Visitor(invitation).speaker))
    assert "will meet English" not in admin_client.get("/s/digits/settings/").text


@pytest.mark.parametrize(
    ("tag", "fields", "warned"),
    [
        ("ar", {"consent_text": DEFAULT_CONSENT.replace("store", "keep")}, True),
        ("fr", {"instructions": "Please speak in a quiet room."}, True),
        ("fr", {"instructions": "Parlez dans une pièce calme, près du microphone."}, False),
        ("cy", {}, True),
    ],
)
def test_the_owner_is_warned_of_english_that_contributors_would_meet(
    admin_client, study, tag, fields, warned
):
    Study.objects.update(language=tag, **fields)
    study.translations.create(language=tag)
    for page in ("settings", "collect"):
        assert ("will meet English" in admin_client.get(f"/s/digits/{page}/").text) == warned


def test_a_stale_tab_does_not_put_an_old_translation_back(admin_client, study):
    stale, fresh = (Tab(admin_client, f"{EDITOR}fr/") for _ in range(2))
    fresh.save(**{key_of(study, "Public release")[0]: "Pour tous"}, checked="on")
    assert stale.save(**{key_of(study, "Agree and")[0]: "Oui"}).status_code == 302
    texts = {"Public release": ["Pour tous"], "Agree and continue": ["Oui"]}
    assert Translation.objects.values_list("texts", "checked").get() == (texts, True)
