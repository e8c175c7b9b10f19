import json
from argparse import ArgumentParser
from typing import Any

from speechlab.standalone.recognising import RecognisingCommand


class Command(RecognisingCommand):
    help = "Recognise audio files with a saved recogniser. It needs no instance."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("files", nargs="+", metavar="FILE", help="an adapted recogniser takes them to be one speaker's")
        add("--json", action="store_true", help="print a list with each file's words and candidates")

    def handle(self, **options: Any) -> None:
        model, names = self.load(options), options["files"]
        heard = model.recognise_batch(names, length=options["length"])
        if options["json"]:
            rows = [
                {
                    "file": name,
                    "word": one.word,
                    "words": one.words,
                    "candidates": one.candidates,
                    "score": one.score,
                }
                for name, one in zip(names, heard, strict=True)
            ]
            self.stdout.write(json.dumps(rows))
            return
        for name, one in zip(names, heard, strict=True):
            self.stdout.write(f"{name}\t{one.word or f'not sure (nearest: {_text(one.words)})'}")


def _text(words: tuple[str, ...]) -> str:
    return " ".join(words) or "none"
