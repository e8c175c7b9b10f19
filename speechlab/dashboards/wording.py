"""Figures as sentences and tables give them."""

from recognizer.statistics import Interval
from speechlab.common.figures.tables import Cell

SMALLEST_P = 0.001


def interval_text(interval: Interval) -> str:
    return f"{100 * interval.low:.2f}–{100 * interval.high:.2f}%"


def p_text(p: float) -> str:
    return f"p < {SMALLEST_P}" if p < SMALLEST_P else f"p = {p:.3f}"


def p_cell(p: float | None) -> Cell:
    return Cell(p, text="" if p is None else p_text(p).removeprefix("p ").removeprefix("= "))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
