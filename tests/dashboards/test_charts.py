from xml.etree import ElementTree

import pytest

from recognizer.evaluation.figures.charts import NARROW, WIDE, Bars, HeatMap, Lines, Point
from recognizer.evaluation.figures.drawing import DARK, draw

LONG = "etsi-afe+hlda:dims=9+vq:bits=22 × hmm:topology=aurora,gaussians=3,adapt=true"
CHARTS = {
    "whole numbers": Lines("c", "T", "k", "Named", {LONG: [Point(1, 5, 2, 9), Point(49, 0)]}, log_x=True),
    "one point": Lines("c", "T", "k", "Named", {"": [Point(3, 0)]}),
    "no point": Lines("c", "T", "k", "Named", {}),
    "categories": Lines(
        "c", "T", "SNR", "Named", {str(n): [Point("clean", n), Point("0", 9)] for n in range(8)}
    ),
    "a thousand": Lines("c", "T", "rank", "Named", {"": [Point(n, 5 - n / 100) for n in range(1000)]}),
    "bars": Bars("c", "T", "Named", [Point(LONG, -3), Point("صفر\x00", 0, 0, 1)]),
    "a heat map": HeatMap("c", "T", "", "Named", "Change", ["a", LONG], ["零", "b"], [[None, -1], [0, 250]]),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", CHARTS)
def test_any_chart_is_drawn_at_the_size_that_its_page_reserves(name):
    chart = CHARTS[name]
    svg = ElementTree.fromstring(draw(chart, dark=True, width=NARROW))
    *_, width, height = map(float, svg.get("viewBox").split())
    assert height / width == pytest.approx(chart.height(NARROW) / NARROW)
    assert "Named" in "".join(svg.itertext())


def test_a_download_is_light_and_the_same_every_time():
    first, second = (draw(CHARTS["bars"], width=WIDE) for _ in range(2))
    assert first == second
    assert DARK.surface.encode() not in first
