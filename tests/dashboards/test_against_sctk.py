"""What the pages show, against NIST's scoring toolkit and jiwer on the same output."""

import random
import re
import shutil
import subprocess
from statistics import NormalDist

import jiwer
import pytest

from speechlab.corpus.models import Role
from speechlab.dashboards.compare import figures as comparison
from speechlab.dashboards.compare.figures import compare
from speechlab.experiments.runs import library_report
from tests.dashboards.staging import stage_run, stage_study, table, text_of, url
from tests.support.needs import need
from tests.support.studies import member


def sctk(*arguments, given=None):
    need(shutil.which("sctk"), "sctk")
    command = ["sctk", *map(str, arguments)]
    return subprocess.run(command, input=given, capture_output=True, text=True, check=True).stdout


def sclite(folder, report, suffix=""):
    files = "-r", folder / "ref.trn", "trn", "-h", folder / f"hyp{suffix}.trn", "trn", f"system{suffix}"
    return sctk("sclite", *files, "-i", "spu_id", "-o", report, "stdout")


def careless(system, recording):
    """Errs in one place in some recordings: an alignment with several errors can have ties."""
    chance, words = random.Random(system.features + recording.content), list(recording.words)
    place = chance.randrange(len(words))
    if chance.random() < {"mfcc": 0.12, "plp": 0.25}[system.features]:
        added = chance.choice([0, 1, 2] if len(words) > 1 else [0, 1])
        words[place : place + 1] = [chance.choice("0123"), words[place]][:added]
    return " ".join(words)


def staged(length, hear, features=("mfcc",)):
    chance = random.Random(0)
    spoken = {name: [" ".join(chance.choices("0123", k=length)) for _ in range(40)] for name in "abc"}
    study = stage_study(spoken)
    study.speakers.update(consent_release=True)
    return stage_run(study, hear, features, ["hmm"], protocol="loso")


def shown_counts(client, run):
    client.force_login(member(run.study, Role.VIEWER))
    text = text_of(client.get(url("result", run, 0)))
    return [
        int(re.search(rf"{kind} (\d+)", text)[1]) for kind in ("Substitutions", "Deletions", "Insertions")
    ]


def jiwer_counts(folder):
    said, heard = (
        [line.rpartition("(")[0].strip() for line in (folder / f"{side}.trn").open()]
        for side in ("ref", "hyp")
    )
    found = jiwer.process_words(said, heard)
    return [found.substitutions, found.deletions, found.insertions]


@pytest.mark.parametrize("length", [1, 5])
def test_counts_equal_sclites_and_jiwers(db, client, tmp_path, length):
    run = staged(length, careless)
    library_report(run).write_trn(tmp_path)
    rows = re.findall(
        r"\| *(\w+) *\| *\d+ +(\d+) *\| *\d+ +(\d+) +(\d+) +(\d+) +(\d+)", sclite(tmp_path, "rsum")
    )
    theirs = {name: list(map(int, counts)) for name, *counts in rows}
    ours = shown_counts(client, run)
    assert all(ours[: 2 + (length > 1)])
    assert ours == theirs["Sum"][1:4] == jiwer_counts(tmp_path)
    for name, row in table(client, url("speakers", run), "speakers").items():
        words, *_, errors = theirs[run.study.speakers.get(name=name).pseudonym]
        assert (int(row["Words"]), float(row["Mel cepstra × hidden Markov models"])) == (
            words,
            pytest.approx(100 * errors / words, abs=0.01),
        )


def test_counts_equal_jiwers_on_garbled_strings(db, client, tmp_path):
    def garbled(system, recording):
        chance = random.Random(recording.content)
        return " ".join(chance.choices("0123", k=chance.randrange(8)))

    run = staged(5, garbled)
    library_report(run).write_trn(tmp_path)
    assert shown_counts(client, run) == jiwer_counts(tmp_path)


def test_mcnemar_and_matched_pairs_equal_sc_stats(db, tmp_path):
    run = staged(1, careless, ("mfcc", "plp"))
    library_report(run).write_trn(tmp_path)
    aligned = sclite(tmp_path, "sgml", "-1") + sclite(tmp_path, "sgml", "-2")
    ours = {test: p for test, _, _, p, _ in comparison.tests(compare(*run.results.all())).plain()}
    assert ours["Sign test"] == ours["McNemar"]
    mcnemar = sctk("sc_stats", "-p", "-t", "mcn", "-v", "-n", "-", given=aligned)
    assert ours["McNemar"] == pytest.approx(
        float(re.search(r"occurring is ([\d.]+)\d?,", mcnemar)[1]), abs=0.001
    )
    matched = sctk("sc_stats", "-p", "-t", "mapsswe", "-v", "-n", "-", given=aligned)
    z = float(re.search(r"Z Stat: (-?[\d.]+)", matched)[1])
    assert ours["Matched pairs"] == pytest.approx(2 * NormalDist().cdf(-abs(z)), rel=0.01)
