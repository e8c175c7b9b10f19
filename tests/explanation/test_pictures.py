import io
from base64 import b64decode

import numpy as np
from PIL import Image

from speechlab.dashboards.explanation.pictures import COSTS, MOST_PIXELS, Scale


def pixels(values):
    url = Scale.of(COSTS, [values]).picture(values)
    return np.array(Image.open(io.BytesIO(b64decode(url.partition(",")[2]))).convert("RGBA"))


def test_the_first_cell_is_at_the_bottom_left_and_an_unreachable_one_is_blank():
    image = pixels(np.array([[0, np.inf], [1, 1], [1, 9]]))
    assert image.shape == (2, 3, 4)
    assert tuple(image[-1, 0]) == (*COSTS[0], 255)
    assert np.allclose(image[0, -1], (*COSTS[-1], 255), atol=2)
    assert image[0, 0, 3] == 0


def test_a_long_recording_makes_no_larger_a_picture():
    assert pixels(np.zeros((10 * MOST_PIXELS + 1, 2))).shape[1] <= MOST_PIXELS


def test_band_energies_are_not_drawn_nearly_black():
    energies = 10 ** np.random.default_rng(0).uniform(-6, -1, (40, 17))
    brightness = pixels(energies)[..., :3].mean(axis=2)
    assert 100 < np.median(brightness) < 160
