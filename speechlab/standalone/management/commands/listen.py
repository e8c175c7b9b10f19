import json
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from recognizer.quantities import WIDEBAND_RATE
from speechlab.standalone import inputs
from speechlab.standalone.recognising import RecognisingCommand


class Command(RecognisingCommand):
    help = "Print the words in a long recording or a stream, with their times. It needs no instance."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        add = parser.add_argument
        # With nargs="?", argparse would refuse a file that follows an option.
        add("file", metavar="FILE", help="an audio file, or - for a pipe").required = False
        add("--microphone", action="store_true", help="listen to the default microphone until Ctrl-C")
        raw = "the samples a second of a pipe without a header, which carries 16-bit little-endian mono PCM"
        add("--rate", type=int, default=WIDEBAND_RATE, help=raw)
        add("--json", action="store_true", help="print a JSON object on each line")

    def handle(self, **options: Any) -> None:
        if bool(name := options["file"]) == options["microphone"]:
            raise CommandError("Name one thing to listen to: a file, - for a pipe, or --microphone.")
        model = self.load(options)
        if name:
            sound = inputs.piped(options["rate"]) if name == "-" else inputs.from_file(name)
        else:
            sound = inputs.microphone(self.stderr.write)
        with sound as (chunks, rate):
            for heard in model.listen(chunks, rate=rate, length=options["length"]):
                fields = {"word": heard.word, "start": heard.start, "end": heard.end, "score": heard.score}
                line = f"{heard.start:.2f}\t{heard.end:.2f}\t{heard.word}"
                self.stdout.write(json.dumps(fields) if options["json"] else line)
                self.stdout.flush()
