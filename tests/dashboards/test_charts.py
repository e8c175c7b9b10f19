from xml.etree import ElementTree

import pytest

from recognizer.evaluation.figures.charts import Bars, HeatMap, Lines
from recognizer.evaluation.figures.drawing import DARK
from recognizer.evaluation.figures.points import NARROW, WIDE, Point
from speechlab.dashboards.sweeps.curves import enough_takes

LONG = "etsi-afe+hlda:dims=9+vq:bits=22 × hmm:topology=aurora,gaussians=3,adapt=true"
CHARTS = {
    "whole numbers": Lines("c", "T", "k", "Named", {LONG: [Point(1, 5, 2, 9), Point(49, 0)]}, log_x=True),
    "one point": Lines("c", "T", "k", "Named", {"": [Point(3, 0)]}),
    "no point": Lines("c", "T", "k", "Named", {}),
    "categories": Lines(
        "c", "T", "SNR", "Named", {str(n): [Point("clean", n), Point("0", 9)] for n in range(8)}
    ),
    "numbers and a name": Lines("c", "T", "band", "Named", {"a": [Point(3, 9), Point("no limit", 1)]}),
    "a thousand": Lines("c", "T", "rank", "Named", {"": [Point(n, 5 - n / 100) for n in range(1000)]}),
    "bars": Bars("c", "T", "Named", [Point(LONG, -3), Point("صفر\x00", 0, 0, 1)]),
    "a heat map": HeatMap("c", "T", "", "Named", "Change", ["a", LONG], ["零", "b"], [[None, -1], [0, 250]]),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CHARTS)
def test_any_chart_is_drawn_at_the_size_that_its_page_reserves(name):
    chart = CHARTS[name]
    svg = ElementTree.fromstring(chart.draw(dark=True, width=NARROW, titled=False))
    *_, width, height = map(float, svg.get("viewBox").split())
    assert height / width == pytest.approx(chart.height(NARROW) / NARROW)
    assert "Named" in "".join(svg.itertext())


def test_a_download_is_light_and_the_same_every_time():
    first, second = (CHARTS["bars"].draw(width=WIDE) for _ in range(2))
    assert first == second
    assert DARK.surface.encode() not in first


def test_a_bars_value_stands_at_its_end_whatever_its_interval():
    points = [Point("narrow", 10, 9, 11), Point("wide", 10, 1, 90), Point("long", 50, 49, 51)]
    svg = ElementTree.fromstring(Bars("c", "T", "WER", points).draw())
    texts = [text for text in svg.iter("{http://www.w3.org/2000/svg}text") if text.text in ("10.00", "50.00")]
    narrow, wide, long = (float(text.get("x")) for text in texts)
    assert narrow == wide < long


@pytest.mark.parametrize(
    ("rates", "answer"),
    [
        ([9, 3, 1.2, 1], "4 takes of each word are enough"),
        ([0.4, 0.6, 0.1, 0], "1 take of each word is enough"),
        ([9, 6, 4, 0], "9 takes of each word are enough"),
        ([9, 6, 4, 3], "More takes may still help"),
    ],
)
def test_takes_are_enough_when_more_gain_next_to_nothing(rates, answer):
    points = list(map(Point, (1, 2, 4, 9), rates))
    assert enough_takes(Lines("c", "T", "takes", "WER", {"A system": points})).startswith(answer)
