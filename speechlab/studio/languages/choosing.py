"""Which language a contributor gets."""

from collections.abc import Sequence
from functools import partial

from django.http import HttpRequest, HttpResponseBase
from django.utils.translation.trans_real import parse_accept_lang_header

from speechlab.corpus.models import Study
from speechlab.studio.languages import shipped
from speechlab.studio.languages.catalogue import Catalogue
from speechlab.studio.languages.language import ENGLISH, MAX_TAG_LENGTH, language
from speechlab.studio.models import Translation

PARAMETER = "lang"
CHOICE_SECONDS = 180 * 24 * 3600


def cookie_name(slug: str) -> str:
    return f"language-{slug}"


def offered(own: Sequence[Translation]) -> list[str]:
    """Return the tags of a study's own translations, and then of the shipped ones."""
    return list(dict.fromkeys([*(translation.language for translation in own), *shipped.tags()]))


def catalogue_of(study: Study, tag: str) -> Catalogue:
    return Catalogue(tag, study.translations.filter(language=tag).first())


def best_match(wishes: Sequence[str], tags: Sequence[str]) -> str | None:
    """Return the offered tag that is closest to the first wish whose language is offered."""
    for wish in filter(None, (wish[:MAX_TAG_LENGTH] for wish in wishes)):
        if same_language := [tag for tag in tags if language(tag).likely[0] == language(wish).likely[0]]:
            return max(same_language, key=partial(_closeness, wish))
    return None


def _closeness(wish: str, tag: str) -> tuple[bool, ...]:
    """The likely script counts first, then the likely region, and then the lookup of RFC 4647."""
    (_, script, region), (_, own_script, own_region) = language(wish).likely, language(tag).likely
    shortened = f"{wish.lower()}-".startswith(f"{tag.lower()}-")
    return tag.lower() == wish.lower(), script == own_script, region == own_region, shortened


def study_default(study: Study, own: Sequence[Translation]) -> str | None:
    """Return the language that the owner put first, or else that of the words if it is offered."""
    first = [translation.language for translation in own if translation.first]
    return best_match([*first, study.language], offered(own))


def default_catalogue(study: Study) -> Catalogue:
    return catalogue_of(study, study_default(study, list(study.translations.all())) or ENGLISH)


def choose(request: HttpRequest, slug: str, study: Study | None) -> tuple[Catalogue, list[str]]:
    """Return the catalogue for a request, and the tags on offer.

    The contributor's choice counts first, then the study's language, and then the browser's.
    """
    own = list(study.translations.defer("texts").order_by("pk")) if study else []
    wishes = [request.GET.get(PARAMETER, ""), request.COOKIES.get(cookie_name(slug), "")]
    wishes.append((study and study_default(study, own)) or "")
    wishes += [tag for tag, _ in parse_accept_lang_header(request.headers.get("Accept-Language", ""))]
    tag = best_match(wishes, tags := offered(own)) or ENGLISH
    edited = study and any(translation.language == tag for translation in own)
    return catalogue_of(study, tag) if study and edited else Catalogue(tag), tags


def remember(request: HttpRequest, response: HttpResponseBase, slug: str, tag: str) -> None:
    """Keep a language that the address asked for."""
    if slug and PARAMETER in request.GET:
        response.set_cookie(
            cookie_name(slug), tag, CHOICE_SECONDS, secure=request.is_secure(), httponly=True, samesite="Lax"
        )
