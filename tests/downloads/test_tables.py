import csv
import io
import re

from hypothesis import given
from hypothesis import strategies as st

from recognizer.corpora.readers.text import unescape_cell
from speechlab.common.figures.table_files import ROWS_ON_A_PAGE, as_csv, as_latex, escape_latex
from speechlab.common.figures.tables import Cell, Table

AWKWARD = st.text("=+-@'\",\t\r\n \\{}$&#^_%~[*aé")


def cells(table):
    return list(csv.reader(io.StringIO(as_csv(table).removeprefix("\ufeff"), newline="")))


def test_numbers_stay_numbers_and_formulas_become_text():
    table = Table(
        "t", "T", ["=name", "WER %"], [["@me", Cell(-1 / 3, href="/x")], ["صفر", None], ["n", 12345678]]
    )
    assert cells(table) == [["'=name", "WER %"], ["'@me", "-0.333333"], ["صفر", ""], ["n", "12345678"]]


@given(AWKWARD)
def test_any_text_reads_back_and_is_no_formula(text):
    [[cell, _]] = cells(Table("t", "T", [text, "n"], []))
    assert unescape_cell(cell) == text
    assert not cell.lstrip().startswith(tuple("=+-@"))


def test_latex_is_a_booktabs_table():
    latex = as_latex(
        Table("grid", "WER & more", ["System", "WER %"], [["[a_b] × c", -1.5], [r"\input{x}", None]])
    )
    assert r"\caption{WER \& more}\label{tab:grid}" in latex
    assert latex.splitlines()[5:11] == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"System & WER \% \\",
        r"\midrule",
        r"{[}a\_b{]} $\times$ c & $-$1.50 \\",
        r"\textbackslash{}input\{x\} &  \\",
    ]


def test_a_long_table_breaks_over_pages():
    assert r"\begin{longtable}{r}" in as_latex(Table("t", "T", ["n"], [[1]] * (ROWS_ON_A_PAGE + 1)))


@given(AWKWARD)
def test_no_text_reaches_latex_as_markup(text):
    rest = re.sub(r"\\text[a-z]+\{\}|\\[&%$#_{}]|\{[\[*]?\}", "", escape_latex(text))
    assert not set(rest) & set("\\{}$&#^_%~[*\r\n")
