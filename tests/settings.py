"""The app's settings, cut off from any instance that the environment names."""

import atexit
import os
import shutil
import tempfile

_data = tempfile.mkdtemp(prefix="speechlab-tests-")
atexit.register(shutil.rmtree, _data, ignore_errors=True)
for _name in [name for name in os.environ if name.startswith("SPEECHLAB_") and "_TEST_" not in name]:
    del os.environ[_name]
os.environ |= {
    "SPEECHLAB_DATA": _data,
    "SPEECHLAB_FSDD_URL": "file:///no-test-may-download.zip",
    "REDIS_URL": "",
    "DATABASE_URL": os.environ.get("SPEECHLAB_TEST_DATABASE_URL", ""),
}

from speechlab.settings import *  # noqa: E402, F403

WORKERS = 0  # jobs run in the test's own process and transaction
SETTLE_SECONDS = 0
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
WHITENOISE_AUTOREFRESH = True  # or every test client would list the static files
