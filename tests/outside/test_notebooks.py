"""A report in a notebook."""

from dataclasses import replace

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient

import recognizer
from tests.support.instance import CHECKOUT


def test_the_classic_lab_runs_and_shows_tables_and_pictures(tmp_path):
    notebook = nbformat.read(CHECKOUT / "examples/classic_lab.ipynb", as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [cell.outputs[-1].data for cell in notebook.cells if cell.cell_type == "code"]
    _, published, matrix, speakers, explanation, mine, comparison, _ = shown
    assert all(name in published["text/html"] for name in ("<table>", "ar16", "bark17", "etsi-afe"))
    assert "Confusion matrix" in matrix["image/svg+xml"] and "synth-a" in speakers["image/svg+xml"]
    assert explanation["text/html"].count("<img") == 2
    assert "my_feature" in mine["text/html"]
    assert "For other people" in comparison["text/html"]


def test_rows_add_up_and_names_stay_text(few, tmp_path):
    corpus = replace(few, recordings=[replace(r, speaker=f"<i>{r.speaker}") for r in few])
    report = recognizer.evaluate(corpus, ["linear17", "mfcc+cmvn"], "aligned", "loso")
    whole, speakers = pd.DataFrame(report.rows()), pd.DataFrame(report.rows(by_speaker=True))
    assert list(speakers.groupby("features").errors.sum()) == list(whole.errors)
    assert ((whole.low <= whole.wer) & (whole.wer < whole.high)).all()
    assert whole.unadapted_wer[1] == report.results[1].unadapted.wer
    assert "<i>" not in report.explain(few.recordings[0])._repr_html_() + report.compare()._repr_html_()
    report.confusion_matrix(speaker="<i>synth-a").save(tmp_path / "matrix.png")
    assert (tmp_path / "matrix.png").read_bytes().startswith(b"\x89PNG")
    with pytest.raises(recognizer.RecognizerError, match="from 0 to 1"):
        report.compare(0, 2)


def test_a_matcher_that_samples_its_templates_is_explained_with_the_right_ones(sample):
    report = recognizer.evaluate(
        sample.select(lambda r: r.words[0] in "159"), "mfcc", "dtw-sampled:templates=4", "loso"
    )
    prediction = report.results[0].predictions[0]
    explanation = report.explain(prediction.recording)
    assert explanation.matches[0].template.recording.id == prediction.template
    assert all(r.words == (word,) for word, own in explanation.distances.items() for r, _ in own)
