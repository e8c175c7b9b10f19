import json
import os
from argparse import ArgumentParser
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote, urlencode
from urllib.request import Request, urlopen

from django.core.management import CommandError

from recognizer.audio.telephone import to_telephone
from recognizer.errors import RecognizerError
from recognizer.quantities import RATE
from recognizer.reduction import systems
from recognizer.reduction.codec import Codec
from recognizer.systems.recipes import DEFAULT_ENDPOINTS
from recognizer.systems.system import System
from speechlab.common.commands import PlainCommand

PATIENCE = 300
"""Seconds. The first request waits for the server to train."""
MAX_ANSWER_BYTES = 64 * 2**20


class Command(PlainCommand):
    help = (
        "Recognise audio files on a SpeechLab server by sending their compressed features, never the audio. "
        "Put an API token in SPEECHLAB_TOKEN."
    )

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("server", help="such as https://speech.example.org")
        add("files", nargs="+", type=Path, metavar="FILE")
        add("--study", required=True, metavar="SLUG")
        add("--features", default=systems.HALF_RATE, metavar="F", help="ending in vq or tc (%(default)s)")
        add("--matcher", default=systems.MATCHER, metavar="M")
        add("--endpoints", default=DEFAULT_ENDPOINTS, metavar="E")
        add("--json", action="store_true", help="print a JSON object for each file")

    def handle(self, **options: Any) -> None:
        if not options["server"].lower().startswith(("http://", "https://")):
            raise CommandError(
                f"The server's address must start with http:// or https://, not {options['server']!r}."
            )
        self.token = os.environ.get("SPEECHLAB_TOKEN", "").strip()
        if not (self.token.isascii() and self.token.isprintable() and self.token):
            raise CommandError("Make a token under API tokens on the server, and put it in SPEECHLAB_TOKEN.")
        self.choice = {name: options[name] for name in ("features", "matcher", "endpoints")}
        self.address = f"{options['server'].rstrip('/')}/api/studies/{quote(options['study'], safe='')}"
        self.front_end = System.parse(**self.choice).chains[0].front_end
        self.codec = self._fetch_codec()
        failed = 0
        for path in options["files"]:
            try:
                heard = self._recognise(path)
            except (OSError, RecognizerError) as error:
                failed += 1
                self.stderr.write(f"{path}: {error}")
                continue
            plain = f"{path}\t{' '.join(heard['words'])}\t{heard['bytes']} bytes for {heard['seconds']:.2f} s"
            self.stdout.write(json.dumps(heard) if options["json"] else plain)
        if failed:
            raise CommandError(f"{failed} of {len(options['files'])} files were not recognised.")

    def _fetch_codec(self) -> Codec:
        codec = Codec.from_dict(self._ask("codec"))
        # What leaves this machine is the user's choice, not the server's.
        if codec.front_end != self.front_end:
            raise CommandError(f"The server asked for {codec.front_end.spec}, not {self.front_end.spec}.")
        return codec

    def _recognise(self, path: Path) -> dict[str, Any]:
        from recognizer.audio.decode import decode

        samples = to_telephone(decode(path.read_bytes()))
        try:
            heard = self._ask("streams", stream := self.codec.encode(samples))
        except RecognizerError:
            # The codec changes whenever the study's recordings do.
            stale, self.codec = self.codec, self._fetch_codec()
            if self.codec.id == stale.id:
                raise
            heard = self._ask("streams", stream := self.codec.encode(samples))
        return {"file": str(path), **heard, "bytes": len(stream), "seconds": len(samples) / RATE}

    def _ask(self, route: str, body: bytes | None = None) -> Any:
        address = f"{self.address}/{route}?{urlencode(self.choice)}"
        request = Request(address, body, {"Content-Type": "application/octet-stream"})
        request.add_unredirected_header("Authorization", f"Bearer {self.token}")
        try:
            try:
                with urlopen(request, timeout=PATIENCE) as response:
                    return json.loads(response.read(MAX_ANSWER_BYTES))
            except HTTPError as refusal:
                cause = json.loads(refusal.read(MAX_ANSWER_BYTES))["error"]
        except OSError as error:
            raise CommandError(f"Cannot reach {self.address}: {getattr(error, 'reason', error)}.") from error
        except (KeyError, TypeError, ValueError) as error:
            raise CommandError(f"{self.address} did not answer like a SpeechLab server.") from error
        raise RecognizerError(cause)
