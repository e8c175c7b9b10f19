"""The same work through the library, the command and the page, on 300 of FSDD's recordings and on all 3,000.

Commands are whole processes. The library and the pages are timed in a process that has already started, and a
page's time includes its jobs on one worker.
"""

import shutil
import tarfile
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from sklearn.svm import SVC

import recognizer
from benchmarks.harness import print_table, public_audio, seconds, whole_process
from recognizer.audio.telephone import to_wav
from recognizer.quantities import RATE
from tests.support.instance import ADMIN, Instance

TAKES = (5, 50)
PAGE = f"""
import io, time
from django.test import Client
from speechlab.jobs.workers import work_once
client = Client(headers={{{{"host": "localhost"}}}})
client.force_login(User.objects.get(username={ADMIN!r}))
client.get("/")
Job.objects.all().delete()
def read(response):
    assert response.status_code < 400, response.status_code
    return b"".join(response)
def work():
    while work_once():
        Job.objects.filter(priority__gt=0).delete()  # Nobody waits for the automatic runs and screening.
start = time.perf_counter()
{{}}
print(time.perf_counter() - start)
"""
OFFER = """
from django.urls import reverse
result = Result.objects.filter(protocol={!r}).first()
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
RUN = """
read(client.post("/s/digits/runs/new/", {!r})); work()
assert (Run.objects.latest("pk").status, Run.objects.latest("pk").settings.seed) == ("done", 5)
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


def measure(folder: Path, takes: int) -> dict[str, tuple[float | None, ...]]:
    """Return the seconds of each piece of work through the library, the command and the page."""
    corpus, site, model = (
        write_inputs(folder, takes),
        Instance(folder, SPEECHLAB_WORKERS="2"),
        folder / "model.npz",
    )
    site.create_admin()
    files, study = sorted((folder / "clips").iterdir()), ("--study", "digits")

    def command(*arguments: object) -> float:
        return whole_process(site.command(*arguments), site.environment)[0]

    def page(code: str) -> float:
        return float(site.python(PAGE.format(code)))

    def evaluation(preset: str, protocol: str, **option: int) -> tuple[float, ...]:
        spec = protocol + "".join(f":{name}={value}" for name, value in option.items())
        fields = {f"protocol.{protocol}.{name}": value for name, value in option.items()}
        return (
            seconds(lambda: recognizer.evaluate(corpus, preset=preset, protocol=spec)),
            command("evaluate", *study, "--preset", preset, "--protocol", spec),
            page(RUN.format({"recipe": preset, "protocol": protocol, "seed": 5, **fields})),
        )

    def importing(name: str, slug: str, title: str) -> tuple[float, ...]:
        path = folder / name
        sent = list(map(str, path.iterdir() if path.is_dir() else [path]))
        return (
            seconds(lambda: recognizer.load_corpus(path)),
            command("import_corpus", path, "--study", slug),
            page(IMPORT.format(title, sent, len(corpus))),
        )

    times: dict[str, tuple[float | None, ...]] = {
        "import a `.tar.gz`": importing("clips.tar.gz", "digits", "packed"),
        "undo that import": (None, None, page(UNDO)),
        "import one labelled recording": importing("long", "long", "labelled"),
        "`pretrained` under `loo`": evaluation("pretrained", "loo"),
        "`recommended` under `open-set`": evaluation("recommended", "open-set", takes=4),
        "a scikit-learn classifier under `loso`": (
            seconds(lambda: recognizer.evaluate(corpus, "mfcc", SVC(), protocol="loso")),
            None,
            None,
        ),
    }
    command("evaluate", *study, "--features=mfcc", "--protocol=split:1")
    times["fit `mfcc` × `dtw` and save it"] = (
        seconds(lambda: recognizer.fit(corpus, "mfcc").to_bytes()),
        command("train", model, *study, "--features=mfcc"),
        page(OFFER.format("split:1")),
    )
    fitting = seconds(lambda: recognizer.fit(corpus)), command("train", model, *study)
    command("evaluate", *study, "--preset=recommended", "--protocol=loso:folds=2")
    times["fit the recommended recipe"] = (*fitting, page(OFFER.format("loso:folds=2")))
    loaded, long = recognizer.load(model), folder / "long/ann.wav"
    times["recognise a tenth of the files"] = (
        seconds(lambda: loaded.recognise_batch(files[::10])),
        command("recognise", model, *files[::10]),
        None,
    )
    times["listen to them all in a row"] = (
        seconds(lambda: list(loaded.listen(long.read_bytes()[44:], RATE))),
        command("listen", model, long),
        None,
    )
    upload = f'{{"name": "B", "file": open({str(folder / "text")!r}, "rb")}}'
    times["import transcripts"] = (
        None,
        command("import_results", folder / "text", *study, "--name=A"),
        page(f'assert client.post("/s/digits/runs/import/", {upload}).status_code == 302'),
    )
    times["export at 16 kHz"] = (
        None,
        command("export_corpus", folder / "out.zip", *study, "--format=nemo", "--rate=16000"),
        page('read(client.get("/s/digits/export/?format=nemo&audio=16000"))'),
    )
    erase = "f\"/s/digits/coverage/{Speaker.objects.get(name='george').pk}/erase\""
    times["withdraw a speaker"] = (
        None,
        command("withdraw", *study, "theo", "--no-input"),
        page(f'assert client.post({erase}, {{"name": "george"}}).status_code == 302'),
    )
    return times


if __name__ == "__main__":
    cells = defaultdict(list)
    for count in TAKES:
        with tempfile.TemporaryDirectory() as scratch:
            for work, times in measure(Path(scratch), count).items():
                cells[work].append(times)
    rows = (
        [
            work,
            *(
                "" if small is None else f"{small:.1f} and {large:.1f}"
                for small, large in zip(*both, strict=True)
            ),
        ]
        for work, both in cells.items()
    )
    print_table(["Seconds, for 300 and 3,000", "Library", "Command", "Page"], rows)
