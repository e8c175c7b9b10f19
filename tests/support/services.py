"""Redis and PostgreSQL servers of a test's own, on loopback."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import boto3
from botocore.exceptions import BotoCoreError, ClientError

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
        with (log := self.folder / "output.log").open("a") as output:
            streams = {"stdout": output, "stderr": output}
            self.process = subprocess.Popen(self.command(), cwd=self.folder, user=self.user, **streams)
        try:
            wait_until(lambda: self.process.poll() is not None or self.ready(), what=type(self).__name__)
            assert self.process.poll() is None, f"{type(self).__name__} has ended"
        except AssertionError as error:
            self.process.kill()
            raise AssertionError(f"{error}:\n{log.read_text()[-3000:]}") from None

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

    def __init__(self, *, durable=True):
        self.options = [] if durable else ["-c", "fsync=off", "-c", "autovacuum=off"]

    def prepare(self):
        # Debian keeps the server's programs off the path.
        folders = [*map(str, Path("/usr/lib/postgresql").glob("*/bin")), os.environ["PATH"]]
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
        address = "-h", "127.0.0.1", "-p", str(self.port), "-k", ""
        return [self.programs / "postgres", "-D", "data", *address, *self.options]

    def ready(self):
        return (
            subprocess.run(
                [self.programs / "pg_isready", "-q", "-h", "127.0.0.1", "-p", str(self.port)]
            ).returncode
            == 0
        )


class PgBouncer(Service):
    """Pools by transaction, and hands out its server connections in turn."""

    user = PostgreSQL.user

    def __init__(self, server):
        self.server = server

    def prepare(self):
        self.program = shutil.which("pgbouncer", path=os.pathsep.join(["/usr/sbin", os.environ["PATH"]]))
        need(self.program, "PgBouncer")
        self.url = f"postgres://speechlab@127.0.0.1:{self.port}/postgres"
        (self.folder / "pgbouncer.ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={self.server.port} user=speechlab\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = any\npool_mode = transaction\nserver_round_robin = 1\nmin_pool_size = 3\n"
        )
        if self.user:
            shutil.chown(self.folder, self.user)

    def command(self):
        return [self.program, "pgbouncer.ini"]


class S3(Service):
    """SeaweedFS, with one bucket."""

    def prepare(self):
        need(shutil.which("weed"), "SeaweedFS")
        self.environment = {
            "SPEECHLAB_S3_BUCKET": "speechlab",
            "AWS_ENDPOINT_URL": f"http://127.0.0.1:{self.port}",
            "AWS_ACCESS_KEY_ID": "test",
            "AWS_SECRET_ACCESS_KEY": "test-secret",
            "AWS_DEFAULT_REGION": "us-east-1",
            "AWS_EC2_METADATA_DISABLED": "true",
        }
        keys = {"accessKey": "test", "secretKey": "test-secret"}
        identity = {"name": "test", "credentials": [keys], "actions": ["Admin", "Read", "Write", "List"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        address = self.environment["AWS_ENDPOINT_URL"]
        self.bucket = (
            boto3.Session("test", "test-secret", region_name="us-east-1")
            .resource("s3", endpoint_url=address)
            .Bucket("speechlab")
        )

    def command(self):
        parts = ("master.port", "volume.port", "filer.port")
        ports = [
            f"-{name}={free_port()}" for name in (*parts, *(f"{part}.grpc" for part in parts), "s3.port.grpc")
        ]
        return [
            *("weed", "server", "-dir=.", "-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false"),
            *(
                "-master.volumeSizeLimitMB=1000",
                "-volume.max=20",
                "-volume.minFreeSpace=1MiB",
                "-master.raftHashicorp",
            ),
            *("-s3", "-s3.config=s3.json", f"-s3.port={self.port}", "-s3.port.iceberg=0", *ports),
            *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        ]

    def ready(self):
        with suppress(BotoCoreError, ClientError):
            if listening(self.port):
                if not list(self.bucket.meta.client.list_buckets()["Buckets"]):
                    self.bucket.create()
                self.bucket.put_object(Key="probe", Body=b"x").delete()
                return True
        return False
