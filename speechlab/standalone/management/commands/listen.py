import json
import sys
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any

from recognizer.audio.telephone import mono
from recognizer.quantities import WIDEBAND_RATE
from speechlab.standalone.recognising import RecognisingCommand

PIPE_BYTES = 2**16


class Command(RecognisingCommand):
    help = "Print the words in a long recording or a stream, with their times. It needs no instance."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        add("file", metavar="FILE", help="an audio file, or - for 16-bit little-endian mono PCM on a pipe")
        add("--rate", type=int, default=WIDEBAND_RATE, help="the samples a second of PCM on a pipe")
        add("--json", action="store_true", help="print a JSON object on each line")

    def handle(self, **options: Any) -> None:
        model = self.load(options)
        with _stream(options["file"], options["rate"]) as (chunks, rate):
            for heard in model.listen(chunks, rate=rate, length=options["length"]):
                fields = {"word": heard.word, "start": heard.start, "end": heard.end, "score": heard.score}
                line = f"{heard.start:.2f}\t{heard.end:.2f}\t{heard.word}"
                self.stdout.write(json.dumps(fields) if options["json"] else line)
                self.stdout.flush()


@contextmanager
def _stream(name: str, rate: int) -> Iterator[tuple[Iterator[Any], int]]:
    """Give the chunks of a file or of standard input, and their rate."""
    if name == "-":
        yield iter(partial(sys.stdin.buffer.read1, PIPE_BYTES), b""), rate  # type: ignore[union-attr]
        return
    from recognizer.audio.decode import decode_blocks

    with open(name, "rb") as file:  # noqa: PTH123
        blocks = (block for _, block in decode_blocks(file))
        first = next(blocks)
        yield (mono(block.samples) for block in chain([first], blocks)), first.rate
