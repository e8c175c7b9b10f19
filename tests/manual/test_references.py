"""Whatever the manual names exists: its pages, their sections, and the commands with their options."""

import re
import shlex

import pytest
from django.core.management import get_commands, load_command_class

from tests.manual.pages import PAGES, blocks, prose
from tests.support.instance import CHECKOUT

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def links(page):
    """Return the file and the anchor of each link that stays in the project."""
    targets = re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_to_a_file_and_a_section_that_exist(page):
    broken = [
        f"{path.name}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


def test_the_readme_leads_to_every_page():
    readme, *others = PAGES
    assert not set(others) - {path for path, _ in links(readme)}


def test_the_source_names_only_pages_that_exist():
    patterns = ("speechlab/**/*.py", "recognizer/**/*.py", "scripts/*.py", "templates/**/*.html")
    source = "\n".join(path.read_text("utf-8") for pattern in patterns for path in CHECKOUT.glob(pattern))
    named = set(re.findall(r"\bdocs/[\w-]+\.md", source))
    assert named
    assert not [name for name in named if not (CHECKOUT / name).exists()]


@each_page
def test_every_command_takes_the_arguments_that_it_is_shown_with(page):
    shell = "\n".join(text for language, text in blocks(page) if language in ("sh", "console"))
    for line in re.findall(r"(?:(?<![\w/])speechlab|manage\.py) ([a-z][^|>)\n]*)", shell):
        name, *arguments = shlex.split(line, comments=True)
        load_command_class(get_commands()[name], name).create_parser("speechlab", name).parse_args(arguments)
