"""The web server, and what it takes to reach it from a phone."""

import gc
import ipaddress
import os
import socket
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import idna
import psutil
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication

from speechlab.common.tokens import digest
from speechlab.experiments.live import warm_up
from speechlab.experiments.serving import warm

CERTIFICATE_LIFE = timedelta(days=365)  # iOS refuses one that lasts over 825 days
LONGEST_START, WATCH_EVERY = 30, 0.5  # seconds


class WebServer(BaseApplication):
    def __init__(
        self, listener: socket.socket, processes: int, certificate: Path | None, key: Path | None
    ) -> None:
        self._options = {
            "workers": processes,
            "worker_class": "gthread",
            "threads": max(settings.WEB_THREADS // processes, 1),
            "keepalive": 30,
            "timeout": 120,
            "graceful_timeout": 2,
            "preload_app": True,
            "loglevel": "error",
            "control_socket_disable": True,
            "certfile": certificate and str(certificate),
            "post_worker_init": lambda _: _start_worker(),
            "keyfile": key and str(key),
            "bind": f"fd://{os.dup(listener.fileno())}",
        }
        super().__init__()

    def load_config(self) -> None:
        for name, value in self._options.items():
            if name in self.cfg.settings:
                self.cfg.set(name, value)

    def load(self) -> Any:
        get_resolver().check()  # imports every view before the fork, so that no first request waits
        return get_wsgi_application()


def _start_worker() -> None:
    """A process that has kept recognisers to serve takes no request until they are loaded."""
    ready = threading.Event()
    threading.Thread(target=_keep_warm, args=[ready], daemon=True).start()
    ready.wait(LONGEST_START)


def _keep_warm(ready: threading.Event) -> None:
    kept: set[str] = set()
    warm(kept)
    if not kept:
        ready.set()
    warm_up()
    gc.freeze()  # Each collection would otherwise walk all the loaded modules, while a request waits.
    ready.set()
    while True:
        time.sleep(WATCH_EVERY)
        warm(kept)


def network_addresses() -> list[str]:
    """This host's IPv4 addresses on local networks, those that home routers hand out first."""
    up = {name for name, stats in psutil.net_if_stats().items() if stats.isup}
    found = [
        ipaddress.ip_address(entry.address)
        for name, entries in psutil.net_if_addrs().items()
        for entry in entries
        if name in up and entry.family == socket.AF_INET
    ]
    usable = [str(address) for address in found if not (address.is_loopback or address.is_link_local)]
    return sorted(
        usable, key=lambda address: (not address.startswith("192.168."), address.startswith("172."))
    )


def usable_names(names: list[str]) -> list[str]:
    """Return the addresses and host names as a browser sends them, leaving out those that are not valid.

    A computer can be called `lab_pc`, but neither a certificate nor Django accepts that name.
    """
    usable = []
    for name in names:
        try:
            usable.append(str(ipaddress.ip_address(name)))
        except ValueError:
            with suppress(idna.IDNAError):
                usable.append(idna.encode(name, uts46=True).decode())
    return list(dict.fromkeys(usable))


def generated_certificate(names: list[str]) -> Path:
    """A key and certificate for these names, kept so that phones need to accept it only once.

    The key of the authority that signs it is thrown away, so it can never vouch for another site.
    """
    import trustme

    now = datetime.now(UTC)
    path = settings.DATA / f"certificate-{digest(' '.join(sorted(names)))[:12]}.pem"
    if not path.exists() or now.timestamp() - path.stat().st_mtime > CERTIFICATE_LIFE.total_seconds() * 0.9:
        issued = trustme.CA(organization_name="SpeechLab").issue_cert(
            *names,
            organization_name="SpeechLab",
            not_before=now - timedelta(days=1),
            not_after=now + CERTIFICATE_LIFE,
        )
        path.touch(mode=0o600)
        issued.private_key_and_cert_chain_pem.write_to_path(str(path))
    return path
