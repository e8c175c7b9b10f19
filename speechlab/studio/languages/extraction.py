"""Finds the texts that the studio's Python, templates and scripts mark for translation."""

import io
from collections.abc import Iterator
from pathlib import Path

from babel.messages import Catalog
from babel.messages.extract import DEFAULT_KEYWORDS, extract
from babel.messages.pofile import write_po
from django.conf import settings
from django.utils.translation import templatize

from speechlab.studio.languages import shipped
from speechlab.studio.terms import DEFAULT_PARAGRAPHS

KEYWORDS = DEFAULT_KEYWORDS | {"gettext_lazy": None}


def _sources() -> Iterator[tuple[Path, str, str]]:
    """Yield each file with its name for translators and the syntax of its calls."""
    for root, folder, pattern, syntax in (
        (settings.ASSETS, "templates/studio", "*.html", "python"),
        (settings.PACKAGE.parent, "speechlab/studio", "*.py", "python"),
        (settings.ASSETS, "static/studio", "*.js", "javascript"),
    ):
        for path in sorted((root / folder).rglob(pattern)):
            yield path, path.relative_to(root).as_posix(), syntax


def extract_messages() -> Catalog:
    catalogue = Catalog(project="SpeechLab", header_comment="# The texts that contributors see.", fuzzy=False)
    for paragraph in DEFAULT_PARAGRAPHS:
        catalogue.add(paragraph, locations=[("speechlab/studio/terms.py", 0)])
    for path, name, syntax in _sources():
        source = path.read_text(encoding="utf-8")
        if path.suffix == ".html":  # Django turns tags into calls, whose indentation means nothing
            source = "\n".join(line.strip() for line in templatize(source).splitlines())
        options = {"parse_template_string": True}
        for _, message, *_ in extract(syntax, io.BytesIO(source.encode()), KEYWORDS, options=options):
            catalogue.add(message, locations=[(name, 0)])
    return catalogue


def update_catalogues() -> None:
    """Rewrite the template, and give each shipped catalogue its new texts to translate."""
    template = extract_messages()
    with shipped.TEMPLATE.open("wb") as file:
        write_po(file, template, width=110, include_lineno=False, omit_header=True)
    for tag in shipped.tags()[1:]:
        catalogue = shipped.read_catalogue(path := shipped.catalogue_path(tag))
        catalogue.update(template, no_fuzzy_matching=True, update_creation_date=False)
        with path.open("wb") as file:
            write_po(file, catalogue, width=110, no_location=True, ignore_obsolete=True)
