"""A number never travels without its meaning."""

import os
import re
import shutil
import subprocess

import pytest
from django.urls import reverse

from recognizer.systems.system import System
from speechlab.common.figures.table_files import ROWS_ON_A_PAGE, as_latex
from speechlab.common.figures.tables import Table
from tests.dashboards.reading import addresses, file_name
from tests.dashboards.staging import finish, planted, stage_run, text_of, url
from tests.support.needs import need

ACOUSTICS = {"noise": ["white"], "snr": [20, 5, -5], "channel": "mirs", "training_noise": ["pink"]}
MEANING = (
    "white noise at −5 db",
    "tested through the mirs",
    "trained in pink noise",
    "leave one recording out",
)


@pytest.fixture
def noisy(study):
    return stage_run(study, planted, ["mfcc", "lpcc"], **ACOUSTICS)


def test_every_link_keeps_the_system_and_the_noise_and_every_page_names_them(curator, noisy):
    worst = noisy.results.get(features="lpcc", snr=-5)
    speaker = noisy.study.speakers.get(name="s0").pk
    starts = [url("result", noisy, worst.position), f"{url('cell', noisy, worst.position)}?speaker={speaker}"]
    starts.append(f"{url('speakers', noisy)}?result={worst.position}")
    starts.append(url("explain", noisy, worst.position, noisy.study.recordings.first().pk))
    kinds = set()
    for start in starts:
        for address in addresses(curator, start, rf"^(?!.*(figure=|\.\w+$)).*(/runs/{noisy.pk}/|compare)"):
            if (kind := (start, address.translate(dict.fromkeys(b"0123456789")))) in kinds:
                continue
            kinds.add(kind)
            page = curator.get(address, follow=True)
            assert all(part in text_of(page).lower() for part in MEANING), address
            if page.resolver_match.url_name in ("speaker", "speakers", "cell", "explain", "compare"):
                assert page.context["result"] == worst, address
    assert len(kinds) > 20


def test_lists_of_results_name_the_acoustics(curator, study):
    form = {
        "recipe": "own",
        "features": "mfcc",
        "matchers": "dtw",
        "protocol": "takes",
        "protocol.takes.k": "1 3",
    }
    curator.post(reverse("dashboards:new_run", args=[study.slug]), form | ACOUSTICS | {"snr": "-5"})
    finish()
    for page in [
        "/",
        *(reverse(f"dashboards:{name}", args=[study.slug]) for name in ("runs", "growth", "study")),
    ]:
        assert all(part in text_of(curator.get(page)).lower() for part in MEANING[:3]), page


def test_every_file_says_what_it_holds_in_its_name_and_inside(curator, noisy):
    found = {}
    for result in noisy.results.filter(features="lpcc", snr__in=[5, -5]):
        pages = f"{url('run', noisy)}?condition={result.condition}", url("result", noisy, result.position)
        for page in pages:
            for address in addresses(
                curator, page, r"figure=(?!noise).*\.(csv|tex)$|/results/.*\.(trn|csv)$"
            ):
                found[address] = curator.get(address)
    assert len({file_name(response) for response in found.values()}) == len(found) > 16
    assert sum("noise-at-minus-5-db" in file_name(response) for response in found.values()) == len(found) / 2
    chart = curator.get(url("run", noisy), {"condition": 2, "figure": "wer.svg"})
    for response in [chart, *(response for address, response in found.items() if "figure=" in address)]:
        assert all(part in text_of(response) for part in ("white noise at", "MIRS", "pink noise"))


def test_the_latex_of_every_table_compiles(curator, study, tmp_path):
    need(shutil.which("pdflatex"), "pdflatex")
    study.speakers.filter(name="s0").update(name="Zoë_#1 & {100%} ~^\\ [x]--“y”", consent_release=True)
    run = stage_run(
        study,
        lambda s, r: "9" if r.take < len(s.features) else None,
        ["mfcc", "plp", "mfcc+cmvn"],
        **ACOUSTICS,
    )
    pages = [url("run", run), f"{url('run', run)}?condition=2", url("speakers", run), url("result", run, 2)]
    pages.append(f"{reverse('dashboards:compare', args=[study.slug])}?a={run.pk}.0&b={run.pk}.3")
    pages.append(reverse("lab:run", args=[study.slug, run.pk]))
    files = {
        file_name(r): r.text for page in pages for r in map(curator.get, addresses(curator, page, r"\.tex$"))
    }
    files["long.tex"] = as_latex(Table("long", "Long", ["n"], [[-1.5]] * (ROWS_ON_A_PAGE + 1)))
    packages = {text.splitlines()[0].removeprefix("% ") for text in files.values()}
    body = [f"{text}\\clearpage" for text in files.values()]
    paper = "\n".join([r"\documentclass{article}", *packages, r"\begin{document}", *body, r"\end{document}"])
    (tmp_path / "paper.tex").write_text(paper, encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    environment = os.environ | {"TEXMFVAR": str(tmp_path)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="latin-1")
    assert done.returncode == 0, done.stdout
    assert "multiply defined" not in (tmp_path / "paper.log").read_text("latin-1")
    assert len({re.search(r"\\label\{(.*?)\}", text)[1] for text in files.values()}) == len(files) > 12


@pytest.mark.parametrize(
    ("settings", "name"),
    [
        (("mfcc", "dtw:band=3"), "Mel cepstra × time warping (band=3)"),
        (("bark17+pca:dims=4", "hmm"), "Bark bands + principal components (dims=4) × hidden Markov models"),
        (
            ("mfcc & whisper", "hmm & dtw"),
            "Mel cepstra & Whisper encoder × hidden Markov models & time warping",
        ),
        (("my_function", "svc"), "My_function × svc"),
        (("mfcc:derivatives=2", "hmm", "recommended"), "Recommended recipe"),
        (("bark17", "dtw-basic", "system-b"), "System B with Bark bands"),
    ],
)
def test_systems_are_spelt_out_and_recipes_named(settings, name):
    assert System.stored(*settings[:2], "adaptive", *settings[2:]).title == name


def test_a_zero_that_means_no_limit_is_not_drawn_as_the_narrowest(curator, study):
    matchers = ["dtw", "dtw:band=10", "dtw:band=3", "dtw-basic", "dtw-basic:relax=2"]
    charts = curator.get(url("run", stage_run(study, matchers=matchers))).context["sweeps"]
    assert {chart.x_label: [p.x for points in chart.series.values() for p in points] for chart in charts} == {
        "band in time warping": [3, 10, "no limit"],
        "relax in basic time warping": [0, 2],
    }
