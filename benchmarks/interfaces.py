"""Importing, evaluating and exporting in three ways, on 300 of FSDD's recordings and on all 3,000."""

import shutil
import tarfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.svm import SVC

import recognizer
from benchmarks.harness import public_audio, seconds
from benchmarks.three_ways import STUDY, Site, Times, compare
from recognizer.audio.telephone import to_wav
from recognizer.quantities import RATE

OFFER = """
from django.urls import reverse
result = Result.objects.filter(protocol_spec={!r}).first()
address = reverse("recognisers:offer", args=["digits", result.run_id, 0])
read(client.post(address))
while not StoredRecogniser.objects.first().ready:
    assert work_once()
"""
IMPORT = """
from pathlib import Path
page = client.post("/import/", {{"title": {0!r}, "files": [Path(path).open("rb") for path in {1!r}]}}).url
work(); read(client.get(page)); read(client.post(page, {{"start": ""}})); work(); read(client.get(page))
assert Study.objects.get(title={0!r}).recordings.count() == {2}
"""
UNDO = """
record = Import.objects.get(study__slug="packed")
read(client.post(f"/s/packed/imports/{record.pk}/undo/")); work()
assert not Recording.objects.filter(study__slug="packed").exists()
"""


def write_inputs(folder: Path, takes: int) -> recognizer.Corpus:
    """Write the clips, a tar file of them, all of them as one labelled recording, and perfect transcripts."""
    (clips := folder / "clips").mkdir()
    for path in public_audio("corpora", "fsdd").glob("*.wav"):
        if int(path.stem.rpartition("_")[2]) < takes:
            shutil.copy(path, clips)
    with tarfile.open(folder / "clips.tar.gz", "w:gz") as archive:
        archive.add(clips, "clips")
    corpus = recognizer.load_corpus(clips)
    pieces = [np.pad(samples, (0, RATE // 2)) for samples in corpus.audio(corpus.recordings)]
    (long := folder / "long").mkdir()
    (long / "ann.wav").write_bytes(to_wav(np.concatenate(pieces)))
    ends = np.cumsum(list(map(len, pieces))) / RATE
    times = zip([0, *ends], ends - 0.5, corpus, strict=False)
    (long / "ann.txt").write_text("".join(f"{a:.4f}\t{b:.4f}\t{r.words[0]}\n" for a, b, r in times))
    (folder / "text").write_text("".join(f"{r.path} {r.words[0]}\n" for r in corpus))
    return corpus


def measure(folder: Path, takes: int) -> Iterator[Times]:
    corpus, site, model = write_inputs(folder, takes), Site(folder), folder / "model.npz"
    files = sorted((folder / "clips").iterdir())

    def importing(work: str, name: str, slug: str, title: str) -> Times:
        path = folder / name
        sent = list(map(str, path.iterdir() if path.is_dir() else [path]))
        return Times(
            work,
            seconds(lambda: recognizer.load_corpus(path)),
            site.command("import_corpus", path, "--study", slug),
            site.page(IMPORT.format(title, sent, len(corpus))),
        )

    yield importing("Import a `.tar.gz`", "clips.tar.gz", "digits", "packed")
    yield Times("Undo that import", page=site.page(UNDO))
    yield importing("Import one labelled recording", "long", "long", "labelled")
    yield site.evaluation("`pretrained` under `loo`", corpus, "pretrained", "loo")
    yield site.evaluation("`recommended` under `open-set`", corpus, "recommended", "open-set", takes=4)
    yield Times(
        "A scikit-learn classifier under `loso`",
        seconds(lambda: recognizer.evaluate(corpus, "mfcc", SVC(), protocol="loso")),
    )
    site.command("evaluate", *STUDY, "--features=mfcc", "--protocol=split:1")
    yield Times(
        "Fit `mfcc` × `dtw` and save it",
        seconds(lambda: recognizer.fit(corpus, "mfcc").to_bytes()),
        site.command("train", model, *STUDY, "--features=mfcc"),
        site.page(OFFER.format("split:1")),
    )
    fitting = seconds(lambda: recognizer.fit(corpus)), site.command("train", model, *STUDY)
    site.command("evaluate", *STUDY, "--preset=recommended", "--protocol=loso:folds=2")
    yield Times("Fit the recommended recipe", *fitting, site.page(OFFER.format("loso:folds=2")))
    loaded, long = recognizer.load(model), folder / "long/ann.wav"
    yield Times(
        "Recognise a tenth of the files",
        seconds(lambda: loaded.recognise_batch(files[::10])),
        site.command("recognise", model, *files[::10]),
    )
    yield Times(
        "Listen to them all in a row",
        seconds(lambda: list(loaded.listen(long.read_bytes()[44:], RATE))),
        site.command("listen", model, long),
    )
    upload = f'{{"name": "B", "file": open({str(folder / "text")!r}, "rb")}}'
    yield Times(
        "Import transcripts",
        command=site.command("import_results", folder / "text", *STUDY, "--name=A"),
        page=site.page(f'assert client.post("/s/digits/runs/import/", {upload}).status_code == 302'),
    )
    yield Times(
        "Export at 16 kHz",
        command=site.command("export_corpus", folder / "out.zip", *STUDY, "--format=nemo", "--rate=16000"),
        page=site.page('read(client.get("/s/digits/export/?format=nemo&audio=16000"))'),
    )
    erase = "f\"/s/digits/coverage/{Speaker.objects.get(name='george').pk}/erase\""
    yield Times(
        "Withdraw a speaker",
        command=site.command("withdraw", *STUDY, "theo", "--no-input"),
        page=site.page(f'assert client.post({erase}, {{"name": "george"}}).status_code == 302'),
    )


if __name__ == "__main__":
    compare("Seconds, for 300 and 3,000", measure, 5, 50)
