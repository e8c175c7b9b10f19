import json
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from speechlab.common.commands import PlainCommand


class Command(PlainCommand):
    help = "Recognise audio files with a saved recogniser. It needs no instance."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("model", type=Path, metavar="MODEL", help="a file from `train`, or a download")
        add("files", nargs="+", metavar="FILE", help="an adapted recogniser takes them to be one speaker's")
        add("--json", action="store_true", help="print a list with each file's words and candidates")

    def handle(self, **options: Any) -> None:
        from recognizer.systems.recogniser import load

        model, names = load(options["model"]), options["files"]
        heard = model.recognise_batch(names)
        if options["json"]:
            rows = [
                {"file": name, "word": one.word, "words": one.words, "candidates": one.candidates}
                for name, one in zip(names, heard, strict=True)
            ]
            self.stdout.write(json.dumps(rows))
            return
        for name, one in zip(names, heard, strict=True):
            self.stdout.write(f"{name}\t{one.word or f'not sure (nearest: {_text(one.words)})'}")


def _text(words: tuple[str, ...]) -> str:
    return " ".join(words) or "none"
