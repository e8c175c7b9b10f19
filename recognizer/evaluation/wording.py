"""Counts, intervals and p values as sentences give them."""

from recognizer.statistics import Interval

SMALLEST_P = 0.001


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, as in "1 speaker" or "1,200 words"."""
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def capitalised(text: str) -> str:
    return text[:1].upper() + text[1:]


def interval_text(interval: Interval) -> str:
    return f"{100 * interval.low:.2f}–{100 * interval.high:.2f}%"


def p_text(p: float) -> str:
    return f"p < {SMALLEST_P}" if p < SMALLEST_P else f"p = {p:.3f}"
