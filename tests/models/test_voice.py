"""Which talk counts as a background."""

from turnkeeper.units import frames
from turnkeeper.voice.activity import Background


def covered_at_the_end(*stretches):
    """Each stretch is seconds, a level in dB, and whether it is voice."""
    background = Background()
    for seconds, level, voiced in stretches:
        for _ in range(frames(seconds)):
            covered = background.covers(level, voiced)
    return covered


def test_talk_that_a_nearer_person_broke_in_on_is_a_background_for_a_while():
    scene = (2, -40, True), (0.4, -25, True)
    assert not covered_at_the_end(*scene)
    assert covered_at_the_end(*scene, (2, -40, True))
    assert not covered_at_the_end(*scene, (5, -40, True))


def test_a_speaker_who_drops_their_voice_is_no_background():
    assert not covered_at_the_end((2, -40, False), (2, -25, True), (1, -40, True))
    assert not covered_at_the_end((2, -25, True), (2, -40, True), (1, -25, True), (1, -40, True))
