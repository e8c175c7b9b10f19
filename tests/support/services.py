"""Redis and PostgreSQL servers of a test's own, on loopback."""

import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from tests.support.instance import free_port, listening, wait_until
from tests.support.needs import need


class Service:
    stop_signal = signal.SIGKILL
    user = None

    def __enter__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="speechlab-service-"))
        self.prepare()
        self.start()
        return self

    def __exit__(self, *exception):
        self.stop()
        shutil.rmtree(self.folder)

    def prepare(self):
        pass

    def ready(self):
        return listening(self.port)

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(self.command(), cwd=self.folder, user=self.user, **quiet)
        wait_until(self.ready, what=type(self).__name__)

    def stop(self):
        self.process.send_signal(self.stop_signal)
        self.process.wait()


class Redis(Service):
    def prepare(self):
        need(shutil.which("redis-server"), "Redis")
        self.url = f"redis://127.0.0.1:{self.port}/0"

    def command(self):
        return ["redis-server", "--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]


class PostgreSQL(Service):
    stop_signal = signal.SIGQUIT  # as in a crash
    user = "postgres" if os.getuid() == 0 else None

    def prepare(self):
        # Debian keeps the server's programs off the path.
        folders = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
        initdb = shutil.which("initdb", path=os.pathsep.join(folders))
        need(initdb, "PostgreSQL")
        self.programs = Path(initdb).parent
        self.url = f"postgres://speechlab@127.0.0.1:{self.port}/postgres"
        if self.user:
            shutil.chown(self.folder, self.user)
        options = ["--username=speechlab", "--auth=trust", "--encoding=UTF8", "--no-sync"]
        subprocess.run(
            [initdb, *options, "data"], cwd=self.folder, user=self.user, check=True, capture_output=True
        )

    def command(self):
        return [self.programs / "postgres", "-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", ""]

    def ready(self):
        return (
            subprocess.run(
                [self.programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
            ).returncode
            == 0
        )
