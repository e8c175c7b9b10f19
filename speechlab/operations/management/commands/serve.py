import socket
import ssl
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from speechlab.accounts.setup import has_administrator, new_setup_path
from speechlab.common.commands import InstanceCommand
from speechlab.corpus.models import Study
from speechlab.jobs.models import Queue
from speechlab.operations import sample
from speechlab.operations.lifetime import run_until_stopped

EVERY_ADDRESS = ("0.0.0.0", "::")
LOOPBACK = "127.0.0.1"


class Command(InstanceCommand):
    help = "Run the web server and the workers."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("--host", help=f"the address to listen on: {LOOPBACK}, or with --https every address")
        add("--port", type=int, default=8000)
        add(
            "--https",
            action="store_true",
            help="serve phones on the local network, which need HTTPS to record",
        )
        add("--certificate", type=Path, metavar="PEM", help="your own, in place of a generated one")
        add("--key", type=Path, metavar="PEM", help="its private key, if that is a separate file")
        add("--web-processes", type=int, default=2, metavar="N")
        add("--no-workers", action="store_true", help="leave the jobs to `worker` commands")
        add("--no-sample", action="store_true", help="do not load the sample study on a first start")

    def handle(self, **options: Any) -> None:
        from speechlab.operations import web

        if options["web_processes"] < 1:
            raise CommandError("--web-processes must be at least 1.")
        certificate, key = options["certificate"], options["key"]
        secure = options["https"] or bool(certificate)
        host = options["host"] or (EVERY_ADDRESS[0] if secure else LOOPBACK)
        listener = _listen(host, options["port"])
        bound, port = listener.getsockname()[:2]
        names = [*web.network_addresses(), LOOPBACK] if host in EVERY_ADDRESS else [host, bound]
        names = web.usable_names([*names, name := socket.gethostname(), f"{name}.local", "localhost"])
        hosts = [f"[{name}]" if ":" in name else name for name in names]
        settings.ALLOWED_HOSTS += hosts
        address = f"{'https' if secure else 'http'}://{hosts[0]}:{port}"
        if secure:
            certificate = _checked(certificate or web.generated_certificate(names), key)
            settings.SESSION_COOKIE_SECURE = settings.CSRF_COOKIE_SECURE = True
            settings.PUBLIC_URL = settings.PUBLIC_URL or address
        address = settings.PUBLIC_URL or address

        self.stdout.write(
            f"SpeechLab is at {address}/ and keeps its data in {settings.DATA}. Ctrl-C stops it."
        )
        if secure and not options["certificate"]:
            self.stdout.write(
                "Browsers will warn once about its certificate, which was made on this computer."
            )
        if not has_administrator():
            if not options["no_sample"] and not Study.objects.exists():
                sample.create()
            self.stdout.write(
                f"Create the administrator with this one-time link:\n{address}{new_setup_path()}"
            )
        self.stdout.flush()

        processes = (
            {}
            if options["no_workers"]
            else {Queue.UPLOADS.value: 1, Queue.EVALUATION.value: settings.WORKERS or 1}
        )
        run_until_stopped(
            processes, [lambda: web.WebServer(listener, options["web_processes"], certificate, key).run()]
        )


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise CommandError(
            f"Cannot listen on {host}, port {port}: {error}. Try another --port or --host."
        ) from None


def _checked(certificate: Path, key: Path | None) -> Path:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key)
    except OSError as error:
        raise CommandError(
            f"Cannot use {certificate} and its key, which must be PEM files: {error}"
        ) from None
    return certificate
