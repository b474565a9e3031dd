"""The device talks in a room, its echo is cancelled, and someone makes a sound over it."""

import numpy as np
import pytest
from scipy import signal

from support.laws import check_laws, names, only
from support.sounds import scene, silence, sound
from turnkeeper import Keeper, Model, Replay
from turnkeeper.audio.echo.canceller import EchoCanceller
from turnkeeper.audio.echo.room_filter import RoomFilter
from turnkeeper.audio.resampler import Resampler
from turnkeeper.units import FRAME, RATE
from turnkeeper_export.synthetic import throat

ANSWER = scene("long", 0.3, "coffee", 0.3, "question")
ONSET = 5  # seconds into the answer


def room(audio, seed):
    """A direct path, and as much energy again in a tail that falls 60 dB in 0.4 s."""
    time = np.arange(RATE // 2) / RATE
    response = np.random.default_rng(seed).standard_normal(len(time)) * 10 ** (-3 * time / 0.4)
    response[0] = np.linalg.norm(response)
    heard = signal.fftconvolve(audio, response / np.linalg.norm(response))
    return heard[: len(audio)].astype(np.float32)


def echo(played=ANSWER, seed=1):
    """With a sound card's delay."""
    return room(np.pad(played, (RATE // 12, RATE))[: len(ANSWER) + RATE], seed)


def on_another_clock(played):
    return np.pad(Resampler(RATE, RATE + 1).push(played), (0, FRAME))


def from_the_middle(changed):
    return np.concatenate((echo()[: ONSET * RATE], changed[ONSET * RATE :]))


@pytest.fixture(scope="module")
def over_the_answer():
    runner = Replay(Model(words=False))

    def play(person=(), heard=None):
        microphone = np.pad(echo() if heard is None else heard, (0, 2 * RATE))
        microphone += silence(len(microphone) / RATE)
        said = room(scene(*person, 1), seed=2)
        microphone[ONSET * RATE :][: len(said)] += said
        with Keeper(runner, echo_cancelled=True) as keeper:
            keeper.speaking_started()
            events = keeper.feed(microphone[: len(ANSWER)], reference=ANSWER)
            keeper.speaking_done()
            events += keeper.feed(microphone[len(ANSWER) :]) + keeper.finish()
        check_laws(events)
        return events

    return play


@pytest.mark.parametrize(
    "heard",
    [
        echo,
        lambda: 3 * echo(),
        lambda: echo(on_another_clock(np.tanh(2 * ANSWER) / 2)),
        lambda: from_the_middle(3 * echo()),
        lambda: from_the_middle(echo(np.pad(ANSWER, (384, 0)))),
        lambda: from_the_middle(echo(seed=3)),
        lambda: from_the_middle(0 * echo()),
        lambda: from_the_middle(echo(np.pad(ANSWER, (4, 0)))),
    ],
    ids=[
        "plain",
        "loud",
        "cheap speaker",
        "turned up",
        "delay jumps",
        "moved",
        "muted",
        "delay slips",
    ],
)
def test_the_devices_own_voice_is_no_interruption_and_opens_no_turn(heard, over_the_answer):
    assert not over_the_answer(heard=heard())


def test_a_sentence_interrupts_within_half_a_second_and_is_one_whole_turn(over_the_answer):
    events = over_the_answer(["second_voice"])
    assert names(events)[:2] == ["interrupt", "speech_start"]
    assert ONSET < only(events, "interrupt").t <= ONSET + 0.5
    turn = only(events, "turn_end")
    assert turn.audio.start <= ONSET
    assert turn.end == pytest.approx(ONSET + len(sound("second_voice")) / RATE, abs=0.3)


def test_stop_alone_interrupts(over_the_answer):
    assert names(over_the_answer(["stop"])) == ["interrupt", "speech_start", "respond", "turn_end"]


def made(make, seed):
    samples = make(np.random.default_rng(seed))
    return samples * np.float32(0.07 / samples.std())


MM_HM = made(lambda rng: throat.hummed(throat.larynx(sound("second_voice")), rng), 0)


@pytest.mark.parametrize(
    "person",
    [
        pytest.param("mm_hm", marks=pytest.mark.xfail(reason='its first 0.3 s sound like "mum"')),
        MM_HM,
        made(lambda rng: throat.hummed(throat.buzz(rng), rng), 1),
        made(throat.cough, 1),
        made(throat.cough, 2),
        made(throat.rough_cough, 1),
        made(lambda rng: throat.opened(throat.hummed(throat.buzz(rng), rng), rng), 1),
    ],
    ids=["synthesised", "mm-hm", "hum", "cough", "coughs", "rough cough", "m-hum"],
)
def test_an_acknowledgement_or_a_cough_does_not_stop_the_answer(person, over_the_answer):
    assert not over_the_answer([person])


def test_speech_straight_after_an_mm_hm_still_interrupts(over_the_answer):
    assert only(over_the_answer([MM_HM, "second_voice"]), "interrupt").t < ONSET + 1.6


def test_an_interruption_in_a_streams_first_frame():
    with Keeper(words=False, echo_cancelled=True) as keeper:
        keeper.speaking_started()
        assert only(keeper.feed(sound("second_voice")), "interrupt").t < 1


def test_the_room_filter_follows_a_loudspeaker_with_its_own_clock():
    heard, learner = echo(on_another_clock(ANSWER))[: len(ANSWER)], RoomFilter()
    frames = [slice(start, start + FRAME) for start in range(0, len(heard) - FRAME, FRAME)]
    left = np.concatenate([learner.subtract(heard[at], ANSWER[at]) for at in frames])
    assert left[-4 * RATE :].std() < heard[-4 * RATE :].std() / 10


def test_with_nothing_played_speech_comes_through_16_ms_late():
    speech = scene(0.3, "request", 0.3)
    heard = EchoCanceller().process(speech, None)
    assert signal.correlate(heard, speech).argmax() - len(speech) + 1 == pytest.approx(256, abs=8)
    assert heard.std() == pytest.approx(speech.std(), rel=0.1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("levels", [(0, 0.1), (0.1, 1e-7), (30, 30), (1e-7, 30)], ids=str)
def test_a_muted_microphone_or_a_wild_level_leaves_the_output_finite(levels):
    noise = np.random.default_rng(0).standard_normal((2, 2 * RATE), np.float32)
    microphone, reference = noise * np.float32(levels)[:, None]
    assert np.isfinite(EchoCanceller().process(microphone, reference)).all()
