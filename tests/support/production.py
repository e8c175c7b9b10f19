"""The production shape on one machine: each host is a process with a data folder of its own."""

import subprocess
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

from tests.support.instance import CHECKOUT, Instance
from tests.support.services import S3, PostgreSQL, Redis


@contextmanager
def production(folder, *, web_processes=2, processes=1, bucket=True, checkout=CHECKOUT, **environment):
    with ExitStack() as stack:
        s3 = stack.enter_context(S3()) if bucket else None
        postgresql, redis = stack.enter_context(PostgreSQL()), stack.enter_context(Redis())
        environment |= s3.environment if s3 else {"SPEECHLAB_DATA": str(folder / "shared")}
        environment |= {
            "DATABASE_URL": postgresql.url,
            "REDIS_URL": redis.url,
            "SPEECHLAB_SECRET_KEY": "the same on every host",
        }
        web, *workers = hosts = [
            Instance(folder / name, checkout, **environment) for name in ("web", "uploads", "evaluation")
        ]
        for host in hosts:
            stack.callback(host.stop)
        web.start("--no-workers", f"--web-processes={web_processes}")
        for host, queue in zip(workers, ("uploads", "evaluation"), strict=True):
            with host.log.open("a") as log:
                command = host.command("worker", "--queues", queue, "--processes", processes)
                host.process = subprocess.Popen(command, env=host.environment, stdout=log, stderr=log)
        yield SimpleNamespace(web=web, hosts=hosts, s3=s3, postgresql=postgresql, redis=redis)
