import subprocess
import sys
import textwrap

import numpy as np
import pytest

from support.soundcard import needs_soundcard, soundcard
from support.sounds import SOUNDS, scene, sound
from turnkeeper.audio.echo.canceller import EchoCanceller
from turnkeeper.audio.microphone import Block
from turnkeeper.audio.speaker import Track
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import RATE

BLOCK = 256


def leads(seconds, speaker_clock=1.0, jitter=0.0):
    """How far the reference runs ahead of the card at each block, in seconds."""
    track, random = Track(), np.random.default_rng(0)
    track.take(0, 0.0)
    track.reference(Block(np.zeros(0), 0, 0.0))
    track.append(np.arange(1, (seconds + 2) * RATE, dtype=np.float32))
    taken, found = 0, []
    for index in range(1, seconds * RATE // BLOCK):
        now = index * BLOCK / RATE
        while (due := (taken + 1) * BLOCK / RATE / speaker_clock) <= now:
            taken, handed, handed_at = taken + 1, track.take(BLOCK, due)[-1], due
        late = random.uniform(0, jitter) if random.random() < 0.1 else 0
        reference = track.reference(Block(np.zeros(BLOCK), 0, now + late))
        if index > 10:
            found.append((reference[-1] - handed) / RATE - (now - handed_at))
    return np.array(found)


def test_late_callbacks_do_not_move_the_reference():
    lead = leads(10, jitter=0.1)
    assert lead.min() > 0
    assert np.ptp(lead) < 1e-4


@pytest.mark.parametrize("speaker_clock", [0.998, 1.002])
def test_two_clocks_drift_and_the_reference_never_lags(speaker_clock):
    lead = leads(60, speaker_clock)
    assert 0 < lead.min() < lead.max() < 0.07


def test_pieces_play_without_gaps_until_stop_drops_the_rest():
    track = Track()
    for piece in np.split(np.arange(1, 3001, dtype=np.float32), 30):
        track.append(piece)
    played = np.trim_zeros(track.take(2000, 0.0))
    np.testing.assert_array_equal(played, np.arange(1, len(played) + 1))
    assert track.queued == 3000 - len(played)
    track.cut()
    assert not track.queued
    assert not track.take(2000, 0.1).any()


def test_more_than_ten_minutes_are_refused():
    with pytest.raises(TurnkeeperError, match="600 s"):
        Track().append(np.zeros(601 * RATE, np.float32))


def cancelled(microphone, reference, chunk):
    canceller = EchoCanceller()
    pieces = [slice(start, start + chunk) for start in range(0, len(microphone), chunk)]
    return np.concatenate([canceller.process(microphone[at], reference[at]) for at in pieces])


def test_echo_is_removed_alike_at_any_chunk_size():
    reference = sound("long")
    microphone = 0.5 * scene(0.06, "long")[: len(reference)]
    clean = cancelled(microphone, reference, 512)
    assert clean.std() < microphone.std() / 10
    np.testing.assert_array_equal(clean, cancelled(microphone, reference, 37))


def test_a_reference_of_another_length_is_refused():
    with pytest.raises(TurnkeeperError, match="as long as"):
        EchoCanceller().process(np.zeros(512, np.float32), np.zeros(1024, np.float32))


@needs_soundcard
def test_through_a_real_card_the_reference_comes_before_its_echo(tmp_path):
    program = """
        import sys, numpy
        from turnkeeper.audio.files import read
        from turnkeeper.audio.microphone import Microphone
        from turnkeeper.audio.speaker import Speaker
        sound, pairs = read(sys.argv[1]), []
        with Microphone() as microphone, Speaker("echoing") as speaker:
            for count, block in enumerate(microphone):
                pairs.append((block.samples, speaker.reference(block)))
                if count == 60:
                    speaker.play(sound)
                if count > 180 and not speaker.sounding:
                    break
        numpy.save(sys.argv[2], numpy.concatenate(pairs, axis=1))
    """
    command = [sys.executable, "-c", textwrap.dedent(program), SOUNDS / "yes.flac"]
    with soundcard() as card:
        subprocess.run([*command, tmp_path / "pairs"], env=card.env, check=True)
    heard, reference = np.load(tmp_path / "pairs.npy")
    assert heard.max() == pytest.approx(sound("yes").max(), abs=1e-3)
    assert 0 < (heard.argmax() - reference.argmax()) / RATE < 0.4
