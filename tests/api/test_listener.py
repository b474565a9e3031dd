"""`Listener` does what `Client` does, so that an app moves between them unchanged."""

import inspect
import subprocess
import sys
import textwrap

import numpy as np
import pytest

from support.laws import names, only
from support.soundcard import needs_soundcard, soundcard
from support.sounds import duration, scene, sound, write_wav
from turnkeeper import Client, Listener, TurnkeeperError
from turnkeeper.audio.files import read
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.stream import EventStream

SECOND = bytes(32_000)
DOMAIN = 'sentences: ["{{{0}}}"]\nlists: {{{0}: ["yes", "no"]}}'


@pytest.fixture
def listen(runner, tmp_path):
    def listen(*parts, **options):
        return Listener(write_wav(tmp_path / "a.wav", scene(*parts)), model=runner, **options)

    return listen


def test_both_have_every_method_of_the_other_with_the_same_parameters():
    def methods(kind):
        found = {name: getattr(kind, name) for name in dir(kind) if not name.startswith("_")}
        return {
            name: [(p.name, p.kind, p.default) for p in inspect.signature(m).parameters.values()]
            if callable(m)
            else "property"
            for name, m in found.items()
        }

    assert methods(Listener) == methods(Client)
    for name in vars(EventStream):
        assert name.startswith("_") or name in vars(Listener).keys() & vars(Client).keys()


def test_a_sound_takes_up_its_length_of_a_file_and_what_is_said_meanwhile_is_not_heard(listen):
    with listen(0.5, "request", 3, "question", 2) as listener:
        listener.play(bytes(44_100 * 4 * 2), rate=44_100, channels=2)
        listener.play(SECOND)
        assert not listener.wait_until_played(1)
        assert listener.status()["speaking"]
        assert listener.wait_until_played()
        assert listener.t == pytest.approx(3, abs=0.07)
        assert only(listener, "turn_end").start > duration(0.5, "request")


def test_a_person_interrupts_and_the_sound_stops(listen):
    with listen(1, "request", 2, echo="microphone") as listener:
        listener.play(SECOND * 30)
        assert listener.wait_until_played()
        assert listener.t < duration(1, "request")
        assert names(listener)[:2] == ["interrupt", "speech_start"]
        assert listener.status()["interrupts"] == 1


def test_stop_ends_the_sound_and_a_wrong_turn_changes_nothing(listen):
    with listen(0.5, "request", 2) as listener:
        with pytest.raises(TurnkeeperError, match="stale"):
            listener.play(SECOND, turn=2)
        assert listener.wait_until_played(0)
        listener.play(SECOND * 30)
        with pytest.raises(TurnkeeperError, match="stale"):
            listener.stop(turn=2)
        assert not listener.wait_until_played(0)
        listener.stop()
        assert only(listener, "turn_end").complete


def test_audio_gives_every_sample_and_the_events_wait(listen, tmp_path):
    with listen(0.5, "request", 2, audio="all") as listener:
        clips = list(listener.audio())
        assert only(listener, "turn_end").audio is None
    assert [clip.start for clip in clips[:2]] == [0, 0.032]
    heard = np.concatenate([clip.samples for clip in clips])
    np.testing.assert_array_equal(heard, read(tmp_path / "a.wav"))


def test_a_reload_waits_for_the_open_turn_and_a_broken_domain_changes_nothing(tmp_path):
    (domain := tmp_path / "d.yaml").write_text(DOMAIN.format("first"))
    file = write_wav(tmp_path / "a.wav", scene(0.5, "yes", 2.5, "yes", 2.5))
    with Listener(file, model="lean", domain=domain) as listener:
        assert listener.next_event().event == "speech_start"
        domain.write_text("[")
        with pytest.raises(TurnkeeperError, match=r"d\.yaml"):
            listener.reload()
        domain.write_text(DOMAIN.format("second"))
        assert listener.reload()["turns"] == 1
        slots = [event.slots for event in listener if event.event == "turn_end"]
    assert slots == [{"first": "yes"}, {"second": "yes"}]


@pytest.mark.parametrize("bad", [{"echo": "yes"}, {"audio": "some"}, {"eagerness": 2}])
def test_a_bad_setting_is_refused_by_name(listen, bad):
    with pytest.raises(TurnkeeperError, match=next(iter(bad))):
        listen(1, **bad)


@needs_soundcard
@pytest.mark.parametrize("echo", ["off", "software"])
def test_it_plays_on_a_real_speaker_and_never_answers_itself(echo, tmp_path):
    (tmp_path / "pcm").write_bytes(to_pcm16(sound("request")))
    program = f"""
        import numpy as np, time
        from turnkeeper import Listener
        with Listener(speaker="echoing", echo="{echo}", audio="all", words=False) as listener:
            next(listener.audio())
            listener.play(open("pcm", "rb").read())
            assert listener.status()["speaking"] and listener.wait_until_played(30)
            time.sleep(0.5)
            status = listener.status()
        heard = np.concatenate([clip.samples for clip in listener.audio()])
        print(status["speaking"], status["state"], np.sum(heard**2))
    """
    with soundcard() as card:
        command = [sys.executable, "-c", textwrap.dedent(program)]
        speaking, state, energy = subprocess.check_output(
            command, env=card.env, cwd=tmp_path, text=True
        ).split()
    share = float(energy) / np.sum(sound("request") ** 2)
    assert speaking == "False"
    assert (state == "idle" and share > 0.9) if echo == "off" else share < 0.25
