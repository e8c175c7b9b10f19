"""Firefox and WebKit, which Playwright cannot drive as Debian builds them, and a microphone for them."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from selenium import webdriver

from tests.support.instance import wait_until
from tests.support.needs import need


def _program(name):
    need(path := shutil.which(name), name)
    return path


def _go_first():
    """These engines lose sound when they have to wait for the processor. Only root may ask for this."""
    with suppress(PermissionError):
        os.nice(-10)


@contextmanager
def _running(*command, **options):
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


class SoundServer:
    """A PulseAudio server of its own, whose microphone hears what `play` plays."""

    def __init__(self, folder):
        self.socket = Path(folder) / "socket"
        self.environment = os.environ | {"HOME": folder, "XDG_RUNTIME_DIR": folder}
        self.environment["PULSE_SERVER"] = f"unix:{self.socket}"

    def play(self, path):
        return _running(
            _program("paplay"), "--device=room", "--latency-msec=2000", path, env=self.environment
        )


@contextmanager
def sound_server():
    with tempfile.TemporaryDirectory() as folder:  # a socket's path has to be short
        server = SoundServer(folder)
        modules = (
            "module-null-sink sink_name=loudspeaker rate=48000 channels=1",
            "module-null-sink sink_name=room rate=48000 channels=1",
            "module-remap-source source_name=microphone master=room.monitor",
            f"module-native-protocol-unix auth-anonymous=1 socket={server.socket}",
        )
        options = ["-n", "--exit-idle-time=-1", "--disable-shm", *(f"--load={module}" for module in modules)]
        with _running(_program("pulseaudio"), *options, env=server.environment):
            wait_until(server.socket.exists, 30, "PulseAudio")
            server.environment |= {"PULSE_SINK": "loudspeaker", "PULSE_SOURCE": "microphone"}
            yield server


@contextmanager
def firefox(environment):
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox") or _program("firefox-esr")
    options.add_argument("-headless")
    options.set_preference("media.navigator.permission.disabled", True)
    service = webdriver.FirefoxService(
        _program("geckodriver"), env=environment, popen_kw={"preexec_fn": _go_first}
    )
    with webdriver.Firefox(options, service) as driver:
        yield driver


@contextmanager
def webkit(environment):
    """WebKitGTK has no headless mode, so it gets a virtual screen."""
    need(browser := next(Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser"), None), "WebKitGTK")
    with ExitStack() as stack:
        command = _program("Xvfb"), "-displayfd", "1", "-nolisten", "tcp"
        screen = stack.enter_context(_running(*command, stdout=subprocess.PIPE, text=True))
        environment = environment | {"DISPLAY": f":{screen.stdout.readline().strip()}"}
        options = webdriver.WebKitGTKOptions()
        options.binary_location = str(browser)
        options.add_argument("--automation")
        service = webdriver.WebKitGTKService(
            _program("WebKitWebDriver"), env=environment, popen_kw={"preexec_fn": _go_first}
        )
        yield stack.enter_context(webdriver.WebKitGTK(options, service))
