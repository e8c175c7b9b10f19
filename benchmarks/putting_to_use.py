"""Recognisers, field conditions, plug-ins and a notebook in three ways, on 4 and on 8 Arabic speakers.

The four bring three takes of each digit, and the eight bring ten. No speed-up was chosen on this corpus.
"""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import nbformat
import numpy as np
from nbclient import NotebookClient

import recognizer
from benchmarks.harness import public_audio, seconds
from benchmarks.three_ways import STUDY, Site, Times, compare
from recognizer.audio.telephone import to_wav
from recognizer.quantities import WIDEBAND_RATE
from tests.support.instance import CHECKOUT

PLUGIN = CHECKOUT / "examples/plugin"
PLUGIN_PARTS = "log-bands+limit", "centroid"
CLASSIC = "--features=mfcc", "--matchers=dtw"
FIELD = ["room", "call", "clipping", "speech"]
TRAIN = """
page = client.post("/s/digits/use/train/", {{"who": "anyone", "manner": {!r}}}).url
while not StoredRecogniser.objects.latest("pk").ready:
    assert work_once()
read(client.get(page))
"""
TEST_IT = """
work()
assert StoredRecogniser.objects.latest("pk").scores
"""
TEST_FILE = """
page = client.post("/s/others/runs/recogniser/", {{"file": open({!r}, "rb")}}).url
work(); read(client.get(page))
assert Run.objects.latest("pk").status == "done"
"""
GROWTH = """
page = client.post("/s/digits/how-much-data/speakers/").url
work(); read(client.get(page))
assert {run.status for run in Sweep.objects.get().runs.all()} == {"done"}
"""
LISTENERS = """
import re
client.post("/s/digits/listening-tests/", {"title": "People", "takes": 100, "listeners": 1})
address, answer = f"/s/digits/listening-tests/{ListeningTest.objects.get().pk}/", {}
for _ in range(100):
    token = re.search(r'name="token" value="(.*?)"', client.post(address, answer).text)[1]
    read(client.get(f"{address}{token}.wav"))
    answer = {"token": token, "word": "1"}
"""


def write_inputs(folder: Path, speakers: int) -> recognizer.Corpus:
    """Write the clips, all of them in a row as one file, and about as many of FSDD's."""
    takes, source = 10 if speakers > 4 else 3, public_audio("corpora", "arabic")
    chosen = sorted({path.stem.partition("_")[0] for path in source.glob("*/*.flac")})[:speakers]
    for path in source.glob("*/*.flac"):
        speaker, _, take = path.stem.split("_")
        if speaker in chosen and int(take) <= takes:
            (copy := folder / "clips" / path.relative_to(source)).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, copy)
    corpus = recognizer.load_corpus(folder / "clips")
    (others := folder / "others").mkdir()
    for path in public_audio("corpora", "fsdd").glob("*.wav"):
        if 60 * int(path.stem.rpartition("_")[2]) < len(corpus):
            shutil.copy(path, others)
    (folder / "long.wav").write_bytes(
        to_wav(np.concatenate(corpus.wideband(corpus.recordings)), WIDEBAND_RATE)
    )
    return corpus


def notebook(clips: Path) -> float:
    """Run the example notebook on these clips, from the start of its kernel."""
    lab = nbformat.read(CHECKOUT / "examples/classic_lab.ipynb", as_version=4)
    for cell in lab.cells:
        cell.source = cell.source.replace('files("speechlab") / "sample"', repr(str(clips)))
    return seconds(NotebookClient(lab).execute)


def measure(folder: Path, speakers: int) -> Iterator[Times]:
    corpus, site = write_inputs(folder, speakers), Site(folder)
    site.command("import_corpus", folder / "clips", *STUDY)

    def fitting(work: str, name: str, manner: str, preset: str, *, strings: bool = False) -> Times:
        options = ("--preset", preset, *(["--strings"] if strings else []))
        return Times(
            work,
            seconds(lambda: recognizer.fit(corpus, preset=preset, strings=strings).to_bytes()),
            site.command("train", folder / name, *STUDY, *options),
            site.page(TRAIN.format(manner)),
        )

    def listening(work: str, name: str) -> Times:
        model, long = recognizer.load(folder / name), folder / "long.wav"
        return Times(
            work,
            seconds(lambda: list(model.listen(long.read_bytes()[44:], WIDEBAND_RATE))),
            site.command("listen", folder / name, long),
        )

    def testing(work: str, name: str) -> Times:
        return Times(
            work,
            seconds(lambda: recognizer.evaluate(others, recogniser=folder / name)),
            site.command("evaluate", "--study=others", "--recogniser", folder / name),
            site.page(TEST_FILE.format(str(folder / name))),
        )

    yield fitting("Fit a spotter", "words.onnx", "commands", "spotter")
    yield Times("Test it for the **Use** tab", page=site.page(TEST_IT))
    yield fitting("Fit `pretrained`", "words.npz", "word", "pretrained")
    yield Times("Test it for the **Use** tab", page=site.page(TEST_IT))
    yield fitting("Fit `pretrained` for strings", "strings.npz", "string", "pretrained", strings=True)
    site.instance.python("Job.objects.all().delete()")  # The tab's test of that one is much the same.
    yield listening("Listen to all the takes with the spotter", "words.onnx")
    yield listening("The same with `pretrained`", "words.npz")
    others = recognizer.load_corpus(folder / "others")
    site.command("import_corpus", folder / "others", "--study=others")
    yield testing("Test the spotter on as many of FSDD's takes", "words.onnx")
    yield testing("The same for `pretrained`", "words.npz")
    yield site.evaluation(
        "The spotter under `listening`", corpus, "spotter", "listening", voices="strangers", folds=2
    )
    yield Times(
        "`mfcc` × `dtw` in four field conditions",
        seconds(lambda: recognizer.evaluate(corpus, "mfcc", "dtw", "loso", noise=FIELD, snr=[10])),
        site.command("evaluate", *STUDY, *CLASSIC, "--protocol=loso", "--snr=10", "--noise", *FIELD),
        site.run(recipe="own", features="mfcc", matchers="dtw", protocol="loso", noise=FIELD, snr="10"),
    )
    yield Times("How many more speakers?", page=site.page(GROWTH))
    yield Times(
        "Make a release",
        command=site.command("release", "v1", *STUDY),
        page=site.page('assert client.post("/s/digits/releases/", {"name": "v2"}).status_code == 302'),
    )
    yield Times(
        "`recommended` on its test split",
        command=site.command("evaluate", *STUDY, "--release=v1", "--protocol=test-split"),
        page=site.run(recipe="recommended", protocol="test-split", release=2),
    )
    yield Times("A listener's hundred answers", page=site.page(LISTENERS))
    yield Times(
        "The example plug-in's three parts under `loso`",
        seconds(lambda: recognizer.evaluate(corpus, *PLUGIN_PARTS, "loso")),
        site.command(
            "evaluate", *STUDY, f"--features={PLUGIN_PARTS[0]}", "--matchers=centroid", "--protocol=loso"
        ),
        site.run(recipe="own", more_features=PLUGIN_PARTS[0], matchers="centroid", protocol="loso"),
    )
    yield Times("Check that plug-in", command=site.command("check_plugin", "__init__"))
    yield Times("The example notebook", notebook(folder / "clips"))


if __name__ == "__main__":
    sys.path.append(str(PLUGIN))
    os.environ["PYTHONPATH"] = os.pathsep.join(sys.path)
    os.environ["SPEECHLAB_PLUGINS"] = str(PLUGIN / "speechlab_example/__init__.py")
    compare("Seconds, for 120 and 800", measure, 4, 8)
