import numpy as np

from support.sounds import sound
from turnkeeper.models.bundle import Bundle
from turnkeeper.models.encoder import WINDOW_FRAMES, spectrogram
from turnkeeper.models.model import ENCODER
from turnkeeper.runtime import session
from turnkeeper.units import FRAME


def test_the_encoder_gives_the_same_features_on_a_boards_three_threads():
    network = Bundle.open("default").source(ENCODER)
    power = {"power": spectrogram(sound("long")[: WINDOW_FRAMES * FRAME])}
    one, three = (session(network, threads=count).run(None, power)[0] for count in (1, 3))
    assert np.array_equal(one, three)
