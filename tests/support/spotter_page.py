"""The example page of a spotter, served as its README says."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support.browser import chromium
from tests.support.needs import need

ROOT = Path(__file__).resolve().parents[2]
EXAMPLE = ROOT / "examples" / "spotter"


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def spotter_page(folder, microphone=None, **options):
    """The open page. Whatever else is in `folder` is served beside it."""
    need((ROOT / "node_modules" / "onnxruntime-web").exists(), "onnxruntime-web, which `make lint` installs")
    for path in (EXAMPLE / "index.html", EXAMPLE / "spotter.js", ROOT / "node_modules"):
        (folder / path.name).symlink_to(path)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            with chromium(microphone, **options) as page:
                page.goto(f"http://127.0.0.1:{server.server_port}/")
                yield page
        finally:
            server.shutdown()
