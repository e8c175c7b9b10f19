"""Runs pytest, with these arguments, against a PostgreSQL server that it starts."""

import os
import subprocess
import sys

from tests.support.services import PostgreSQL

if __name__ == "__main__":
    with PostgreSQL(durable=False) as server:
        environment = os.environ | {"SPEECHLAB_TEST_DATABASE_URL": server.url}
        sys.exit(subprocess.call([sys.executable, "-m", "pytest", *sys.argv[1:]], env=environment))
