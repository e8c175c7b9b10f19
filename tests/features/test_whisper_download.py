"""The first download of a model, from a mock hub on this computer, and its use without the hub."""

import hashlib
import json
import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import save

COMMIT = "c" * 40
FIRST, SECOND = (f"model-0000{number}-of-00002.safetensors" for number in (1, 2))
FILES = {
    "config.json": b'{"model_type": "whisper"}',
    FIRST: save({"model.encoder.first": np.zeros(99, np.float32)}),
    SECOND: save({"model.encoder.second": np.ones(99, np.float32)}),
    "pytorch_model.bin": b"a pickle, which is never fetched",
}
# The time limits are shortened, and so are the pauses between the client's attempts.
SCRIPT = """
import json, sys, time
from recognizer.errors import SpecError
from recognizer.features.steps import whisper_weights
whisper_weights.CONNECTION_SECONDS, time.sleep = 2, lambda seconds: None
try:
    found = sorted(whisper_weights.load_weights("mock/whisper"))
except SpecError as error:
    found = str(error)
print(json.dumps([found, whisper_weights.find_folder("mock/whisper") is not None]))
"""
WHOLE = [["first", "second"], True]


class Hub(BaseHTTPRequestHandler):
    """It serves one model. The server's `fault` is a kind, and the request that it strikes."""

    def do_GET(self):
        name = "listing" if self.path.startswith("/api/models/") else self.path.rpartition("/")[2]
        self.server.asked.append(name)
        listing = {"id": "mock/whisper", "sha": COMMIT, "siblings": [{"rfilename": file} for file in FILES]}
        body = json.dumps(listing).encode() if name == "listing" else FILES.get(name, b"")
        fault = self.server.fault[0] if self.server.fault[1:] == (self.command, name) else None
        if fault == "hangs":
            self.server.ending.wait()
            return
        self.send_response(503 if fault == "refuses" else 200 if body else 404)
        self.send_header("Content-Length", len(body))
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", hashlib.sha256(body).hexdigest())
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body[:100] if fault == "breaks off" else body)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.fault, server.asked, server.ending = (), [], threading.Event()
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield server
        server.ending.set()
        server.shutdown()


def first_use(hub, folder):
    """The tensors' names or the error, and whether the model is on this computer afterwards."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(folder),
        "HF_HUB_DISABLE_TELEMETRY": "1",
        "HF_HUB_DOWNLOAD_TIMEOUT": "1" if "hangs" in hub.fault else "60",
        "NO_PROXY": "127.0.0.1",
    }
    return json.loads(subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment))


def test_a_download_that_breaks_off_is_finished_later_and_then_needs_no_hub(hub, tmp_path):
    hub.fault = "breaks off", "GET", SECOND
    message, here = first_use(hub, tmp_path)
    assert "could not be downloaded" in message
    assert [path.name for path in tmp_path.rglob("*.safetensors")] == [FIRST]
    assert not here
    hub.fault = ()
    assert first_use(hub, tmp_path) == WHOLE
    assert "pytorch_model.bin" not in hub.asked
    hub.asked.clear()
    assert first_use(hub, tmp_path) == WHOLE
    assert not hub.asked


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (("refuses", "GET", "listing"), "503"),
        (("hangs", "GET", "listing"), "timed out"),
        (("hangs", "GET", FIRST), "timed out"),
    ],
)
def test_a_hub_that_fails_or_hangs_gives_the_cause_and_the_way_round(hub, tmp_path, fault, cause):
    hub.fault = fault
    message, here = first_use(hub, tmp_path)
    assert "ask for whisper:model=FOLDER" in message
    assert cause in message.partition("The download failed with")[2]
    assert not here
