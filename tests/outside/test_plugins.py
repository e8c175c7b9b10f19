"""Parts from installed packages and from listed files."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from dataclasses import make_dataclass

import pytest

from recognizer.errors import SpecError
from recognizer.evaluation.conformance import check_part
from recognizer.features import FRONT_ENDS
from recognizer.matchers import MATCHERS, Matcher
from recognizer.stages import STAGES
from speechlab.experiments.plugin_versions import mismatch
from tests.audio.sounds import SAMPLE
from tests.support.instance import CHECKOUT, Instance, wait_until
from tests.support.services import Redis

HEADER = """
from dataclasses import dataclass
from recognizer.data.examples import Hypothesis
from recognizer.matchers import MATCHERS, Matcher
from recognizer.matchers.estimator import vector
"""
CONSTANT = """
@MATCHERS.register("{name}")
@dataclass(frozen=True)
class Constant(Matcher):
    C: float = 1
    def fit(self, examples):
        return self
    def recognise(self, tests):
        return [Hypothesis(("0",)) for _ in tests]
"""
HOARDER = """
SEEN = []
@MATCHERS.register("hoarder")
class Hoarder(Matcher):
    def fit(self, examples):
        SEEN.extend(examples)
        return self
    def recognise(self, tests):
        nearest = (min(SEEN, key=lambda e: abs(vector(e.frames) - vector(t)).sum()) for t in tests)
        return [Hypothesis(example.words) for example in nearest]
"""
BUILT_IN = [registry.parse(name) for registry in (FRONT_ENDS, STAGES, MATCHERS) for name in registry.parts]
BUILT_IN.remove(MATCHERS.parse("spotter"))  # It takes no frames, and tests/spotting checks it.


@pytest.mark.parametrize("part", BUILT_IN, ids=lambda part: part.name)
def test_every_built_in_part_passes_the_checks_that_plug_ins_get(part, sample):
    findings = list(check_part(part, sample))
    assert len(findings) >= 4
    assert [finding for finding in findings if finding.failure] == []


def test_a_name_cannot_be_taken_twice_and_an_option_needs_a_default():
    with pytest.raises(SpecError, match=r"DTW is defined twice, in recognizer\.matchers\.dtw and"):
        MATCHERS.register("DTW")(type("Mine", (Matcher,), {}))
    with pytest.raises(SpecError, match="the option k of the matcher mine needs a default"):
        MATCHERS.register("mine")(make_dataclass("Mine", [("k", int)], bases=(Matcher,), frozen=True))
    with pytest.raises(SpecError, match="cannot name a matcher"):
        MATCHERS.register("a+b")(type("Mine", (Matcher,), {}))


def test_listed_files_work_beside_broken_and_clashing_ones(instance, tmp_path):
    files = {
        "good": CONSTANT.format(name="MyMatcher"),
        "broken": CONSTANT.format(name="half") + "import a_missing_library",
        "usurper": CONSTANT.format(name="dtw"),
        "first": CONSTANT.format(name="same"),
        "second": CONSTANT.format(name="same"),
        "leaky": HOARDER,
    }
    for name, source in files.items():
        (tmp_path / f"{name}.py").write_text(HEADER + source)
    instance.environment["SPEECHLAB_PLUGINS"] = ":".join(str(tmp_path / f"{n}.py") for n in [*files, "gone"])
    probe = """
from recognizer.matchers import MATCHERS
for text in "mymatcher:c=0.5", "MyMatcher:C=2", "dtw", "half", "same":
    try:
        print(repr(MATCHERS.parse(text))[:15])
    except ValueError as error:
        print(error)
"""
    done = subprocess.run(
        [sys.executable, "-c", probe], env=instance.environment, capture_output=True, text=True
    )
    small, capital, dtw, half, same = done.stdout.splitlines()
    assert (small, capital, dtw) == ("Constant(C=0.5)", "Constant(C=2.0)", "Dtw(metric='cos")
    assert "unknown matcher 'half'" in half and "plug-in broken could not be loaded (ModuleNotFound" in half
    assert "defined twice, in speechlab_plugin_first and speechlab_plugin_second" in same
    assert all(f"plug-in {name} could not" in done.stderr for name in ("broken", "usurper", "second", "gone"))

    leaky = instance.manage("check_plugin", "leaky", check=False)
    assert leaky.returncode == 1
    assert "so it carries something from one fit to the next" in leaky.stdout
    assert "dtw is defined twice" in instance.manage("check_plugin", "usurper", check=False).stderr


def test_a_worker_without_the_plug_in_says_so():
    assert "A worker lacks the plug-in matcher knn" in mismatch({"plug-in matcher knn": "1", "numpy": "2"})
    assert not mismatch({"numpy": "2"})


class Installed(Instance):
    def command(self, *arguments):
        return [str(self.checkout / "bin/speechlab"), *map(str, arguments)]


@pytest.fixture
def fresh(tmp_path):
    """An environment with the wheel and the example in it. It borrows only the third-party libraries."""
    venv.create(home := tmp_path / "environment", symlinks=True)
    for project in (CHECKOUT, CHECKOUT / "examples/plugin"):
        build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
        subprocess.run(build, cwd=project, check=True, capture_output=True)
    install = [
        sys.executable,
        "-m",
        "pip",
        "--python",
        home / "bin/python",
        "install",
        "--no-deps",
        "--no-index",
    ]
    subprocess.run([*install, "--no-compile", *tmp_path.glob("*.whl")], check=True, capture_output=True)
    [packages] = home.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return home, packages


def test_the_example_package_runs_in_the_command_and_a_celery_worker_and_an_edit_counts(
    fresh, tmp_path, monkeypatch
):
    home, packages = fresh
    monkeypatch.chdir(tmp_path)
    (corpus := tmp_path / "corpus").mkdir()
    for path in SAMPLE.glob("[0-4]_synth-[ab]_[0-2].flac"):
        shutil.copy(path, corpus)
    site = Installed(tmp_path, home, SPEECHLAB_SETTLE_SECONDS="3600", PYTHONPATH="")
    system = "--features", "log-bands+limit", "--matchers", "centroid:P=1", "--study", "digits"

    def errors():
        return json.loads(site.manage("evaluate", *system, "--json").stdout)["results"][0]["errors"]

    def run_in_the_worker():
        """Queue a run with a new seed, so that nothing is reused, from a process that does no work."""
        site.python(
            "from recognizer.evaluation.settings import Settings\n"
            "from speechlab.experiments import runs\n"
            "runs.start(Study.objects.get(), Settings('log-bands+limit', 'centroid:P=1', seed=7))"
        )
        last = "SELECT status, error FROM experiments_run ORDER BY id DESC LIMIT 1"
        return wait_until(lambda: [row for row in site.query(last) if row[0] in ("done", "failed")])[0]

    assert site.manage("check_plugin", "example").stdout.count("passed") == 13
    site.manage("import_corpus", corpus, "--study", "digits")
    before = errors()
    with Redis() as redis, site.log.open("a") as log:
        site.environment["REDIS_URL"] = redis.url
        site.process = subprocess.Popen(
            site.command("worker", "--processes", 1), env=site.environment, stderr=log
        )
        try:
            assert run_in_the_worker() == ("done", "")
            assert site.query("SELECT errors FROM experiments_result ORDER BY id DESC LIMIT 1") == [(before,)]
            source = packages / "speechlab_example/centroid.py"
            source.write_text(source.read_text().replace("(self.words, own)", "(self.words, -own)"))
            status, error = run_in_the_worker()
            assert status == "failed" and "A worker has another version of the plug-in" in error
        finally:
            site.stop()
    site.environment["REDIS_URL"], site.process = "", None
    assert before < 10 < 25 < errors()
