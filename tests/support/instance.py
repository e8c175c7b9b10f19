"""A real instance in processes of its own, for tests and benchmarks that go through the front door."""

import atexit
import itertools
import os
import re
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress
from functools import cache
from pathlib import Path

import psutil
import psycopg

CHECKOUT = Path(__file__).resolve().parents[2]
ADMIN, PASSWORD = "admin", "a long test password"
FIRST_PORT, LAST_PORT, PORTS_PER_PROCESS = 15_000, 32_000, 150
_ports_tried = itertools.count()


@cache
def _own_block():
    """A socket on the first port of a block, which keeps other test processes out of that block."""
    for port in range(FIRST_PORT, LAST_PORT, PORTS_PER_PROCESS + 1):
        with suppress(OSError):
            atexit.register((claim := socket.create_server(("127.0.0.1", port))).close)
            return claim
    raise AssertionError("every block of ports is in use")


def free_port():
    """Each test process has its own ports, below those that the kernel gives to outgoing connections."""
    first = _own_block().getsockname()[1] + 1
    for _ in range(PORTS_PER_PROCESS):
        port = first + next(_ports_tried) % PORTS_PER_PROCESS
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise AssertionError("every port of this test process is in use")


def wait_until(condition, seconds=240, what="the condition", pause=0.1):
    """The limit is long because workers run at a low priority, and get little time beside other tests."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(pause)
    return value


def listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Instance:
    def __init__(self, folder, checkout=CHECKOUT, **environment):
        self.checkout = checkout
        self.data, self.log = Path(folder) / "data", Path(folder) / "serve.log"
        self.data.mkdir(parents=True, exist_ok=True)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.process = None
        self.environment = os.environ | {
            "DJANGO_SETTINGS_MODULE": "speechlab.settings",
            "SPEECHLAB_DATA": str(self.data),
            "SPEECHLAB_SETTLE_SECONDS": "1",
            "SPEECHLAB_WORKERS": "1",
            "SPEECHLAB_FSDD_URL": "file:///no-test-may-download.zip",
            "DATABASE_URL": "",
            "REDIS_URL": "",
            **environment,
        }

    def command(self, *arguments):
        return [sys.executable, str(self.checkout / "manage.py"), *map(str, arguments)]

    def manage(self, *arguments, check=True):
        done = subprocess.run(self.command(*arguments), env=self.environment, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    def python(self, code):
        """Run code in the instance, with every model imported and its tables made. Returns what it prints."""
        ready = "from speechlab.common.commands import migrate; migrate()\n" if not self.process else ""
        return self.manage("shell", "--verbosity=0", "--command", ready + code).stdout.strip()

    def python_in_background(self, code):
        return subprocess.Popen(
            self.command("shell", "--verbosity=0", "--command", code), env=self.environment
        )

    def query(self, sql):
        """Rows straight from the database, without the cost of starting a process."""
        url = self.environment["DATABASE_URL"]
        database = (
            psycopg.connect(url) if url else sqlite3.connect(self.data / "speechlab.sqlite3", timeout=30)
        )
        with closing(database):
            return database.execute(sql).fetchall()

    def create_admin(self):
        self.python(f"User.objects.create_superuser({ADMIN!r}, password={PASSWORD!r})")

    def start(self, *options, sample=False):
        arguments = [
            "serve",
            "--port",
            self.port,
            "--web-processes=1",
            *options,
            *["--no-sample"] * (not sample),
        ]
        starts = self.output().count("SpeechLab is at")
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self.command(*arguments), env=self.environment, stdout=log, stderr=log
            )
        wait_until(lambda: self.output().count("SpeechLab is at") > starts or self.process.poll() is not None)
        assert self.process.poll() is None, self.output()
        return self

    def output(self):
        return self.log.read_text() if self.log.exists() else ""

    def setup_link(self):
        return wait_until(lambda: re.findall(r"http\S+/t/setup/\S+", self.output()))[-1]

    def children(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self, how=signal.SIGINT):
        """Stop it by Ctrl-C, or as `how` says, and wait until none of its processes is left."""
        if self.process and self.process.poll() is None:
            children = self.children()
            self.process.send_signal(how)
            try:
                self.process.wait(30)
            finally:
                self.process.kill()
            wait_until(lambda: not any(map(_alive, children)), 30, "the instance's processes to end")
            # A killed process counts as ended while its other threads still hold its sockets.
            wait_until(lambda: not listening(self.port), 30, "the instance's port to be free")

    def sign_in(self, page, name=ADMIN, password=PASSWORD):
        page.goto(f"{self.url}/login/")
        page.get_by_label("Username").fill(name)
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        page.wait_for_url(f"{self.url}/**")


def _alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
