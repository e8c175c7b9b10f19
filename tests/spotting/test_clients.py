"""The example clients give the words that `listen` gives."""

import io
import subprocess
import sys

import numpy as np
import pytest
from django.core.management import call_command
from playwright.sync_api import expect

from recognizer.audio.endpoints import Adaptive
from recognizer.audio.telephone import to_wav
from recognizer.data.speakers import by_speaker
from recognizer.spotting.streams import stream_of
from recognizer.systems.workspace import Workspace
from tests.support.browser import assert_accessible
from tests.support.spotter_page import EXAMPLE, spotter_page

RATE = 16_000
ALONE = """
import runpy, sys
sys.modules.update(dict.fromkeys(["recognizer", "speechlab", "scipy", "onnx", "soxr", "av"]))
sys.argv.pop(0)
runpy.run_path(sys.argv[0], run_name="__main__")
"""
STREAM = """async () => {
  const bytes = async (name) => (await fetch(name)).arrayBuffer();
  const spotter = await (await import("./spotter.js")).load(await bytes("words.onnx"));
  const pcm = new Int16Array(await bytes("speech.wav"), 44);
  const samples = Float32Array.from(pcm, (value) => value / 2 ** 15);
  const lines = [];
  const feed = spotter.stream(({ word, start, end }) => {
    lines.push(`${start.toFixed(2)}\\t${end.toFixed(2)}\\t${word}\\n`);
  });
  for (let at = 0; at < samples.length; at += 999) feed(samples.subarray(at, at + 999));
  await feed(new Float32Array(0.7 * spotter.rate));
  return lines.join("");
}"""


@pytest.fixture(scope="module")
def folder(sample, saved, tmp_path_factory):
    """A spotter, and held-out takes of its three words and of another. The last word ends the file."""
    [speaker] = by_speaker(
        r for r in sample.recordings if r.speaker == "synth-b" and r.words[0] in "1257" and r.take == 4
    )
    clips = Workspace(sample).clips(speaker, Adaptive(), rate=RATE)
    stream = stream_of([("", clip) for clip in clips], np.random.default_rng(0))
    made = tmp_path_factory.mktemp("clients")
    (made / "words.onnx").write_bytes(saved)
    (made / "speech.wav").write_bytes(to_wav(stream.samples[: round(stream.said[-1].end * RATE)], RATE))
    return made


@pytest.fixture(scope="module")
def expected(folder):
    call_command("listen", folder / "words.onnx", folder / "speech.wav", stdout=(printed := io.StringIO()))
    assert printed.getvalue().split()[2::3] == ["1", "5", "7"]
    return printed.getvalue()


def client(folder, *arguments, **options):
    command = [sys.executable, "-c", ALONE, EXAMPLE / "listen.py", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, **options)


def test_the_python_client_prints_what_listen_prints(folder, expected):
    piped = {"input": (folder / "speech.wav").read_bytes()}
    for ended in (client(folder, "words.onnx", "speech.wav"), client(folder, "words.onnx", "-", **piped)):
        assert (ended.stdout.decode(), ended.returncode) == (expected, 0)


def test_the_python_client_names_what_it_cannot_read(folder):
    ended = client(folder, "words.onnx", "-", input=to_wav(np.zeros(800), 8000))
    assert (ended.returncode, b"16 bits at 8000 Hz" in ended.stderr) == (1, True)
    assert b"speech.wav cannot be opened as a spotter" in client(folder, "speech.wav", "-").stderr


@pytest.mark.real_time
def test_the_page_hears_on_its_microphone_what_listen_hears(folder, expected):
    with spotter_page(folder, folder / "speech.wav") as page:
        status = page.get_by_role("status")
        expect(status).to_contain_text("Choose a file", timeout=60_000)
        assert page.evaluate(STREAM) == expected
        for name, message in (("speech.wav", "cannot be used"), ("words.onnx", "It knows: 1, 5, 7.")):
            page.get_by_label("Its .onnx file").set_input_files(folder / name)
            expect(status).to_contain_text(message, timeout=60_000)
        page.get_by_role("button", name="Listen").click()
        expect(page.get_by_role("listitem")).to_have_text(expected.split()[2::3], timeout=60_000)
        page.get_by_role("button", name="Stop").click()
        expect(page.get_by_role("button", name="Listen")).to_be_enabled()
        assert_accessible(page)
