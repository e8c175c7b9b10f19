"""The examples in the docstrings of the library's public names."""

import doctest

import pytest

import recognizer
from tests.manual.pages import stand_in_checkout

METHODS = ["recognise", "recognise_batch", "listen", "with_threshold", "from_bytes", "save", "load"]


def run_example(documented, names):
    """Run the example of a function or class, and return the names that it leaves."""
    example = doctest.DocTestParser().get_doctest(documented.__doc__, names, documented.__name__, None, 0)
    outcome = doctest.DocTestRunner().run(example, clear_globs=False)
    assert outcome.attempted
    assert not outcome.failed
    return example.globs


@pytest.fixture(autouse=True)
def _in_a_checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(stand_in_checkout(tmp_path))


@pytest.mark.parametrize("name", sorted(set(recognizer.__all__) - {"Recogniser", "load"}))
def test_each_public_name_has_an_example_that_runs(name):
    run_example(getattr(recognizer, name), {})


def test_the_examples_of_a_recognisers_methods_go_on_from_its_own():
    names = run_example(recognizer.Recogniser, {})
    for method in METHODS:
        run_example(getattr(recognizer.Recogniser, method), names)
