"""What the commands that use a saved recogniser share."""

from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING, Any

from speechlab.common.commands import PlainCommand

if TYPE_CHECKING:
    from recognizer.systems.recogniser import Recogniser


def length(text: str) -> tuple[int, int]:
    """Read `4` or `3-6` as the least and the most words. Raises ValueError for anything else."""
    least, dash, most = text.partition("-")
    return int(least), int(most if dash else least)


class RecognisingCommand(PlainCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("model", type=Path, metavar="MODEL", help="a file from `train`, or a download")
        add("--threshold", type=float, help="the least score, from 0 to 1, at which a word is accepted")
        add("--length", type=length, help="how many words a string has, such as 4 or 3-6")

    def load(self, options: dict[str, Any]) -> "Recogniser":
        from recognizer.systems.recogniser import load

        model = load(options["model"])
        return model if options["threshold"] is None else model.with_threshold(options["threshold"])
