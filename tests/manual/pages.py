"""The pages of the manual, and the code that they show."""

import re

from tests.support.instance import CHECKOUT

PAGES = [CHECKOUT / "README.md", CHECKOUT / "CHANGELOG.md", *sorted(CHECKOUT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def blocks(page):
    """Return the language and the text of each block of code."""
    return BLOCK.findall(page.read_text("utf-8"))


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def stand_in_checkout(folder):
    """Put the sample where a checkout has it, so that examples can run and write in `folder`."""
    (folder / "speechlab").mkdir()
    (folder / "speechlab/sample").symlink_to(CHECKOUT / "speechlab/sample")
    return folder
