"""The service on a virtual sound card."""

import socket

import numpy as np
import pytest

from support.service import kinds, serving, wait_until
from support.soundcard import needs_soundcard, soundcard
from support.sounds import scene, sound
from turnkeeper import Client
from turnkeeper.audio.pcm import to_pcm16

pytestmark = needs_soundcard


@pytest.fixture
def card():
    with soundcard() as card:
        yield card


def microphone_is(service, state):
    wait_until(lambda: service.status()["microphone"]["state"] == state)


def test_unplugged_mid_turn_ends_the_turn_and_it_listens_again_when_plugged_in(card):
    with serving("--no-words", microphone=True, env=card.env) as service:
        microphone_is(service, "listening")
        peer = service.connect()
        speaker = card.say(scene("long"))
        peer.until("speech_start")
        card.unplug()
        speaker.wait()
        assert peer.until("turn_end")[-1]["reason"] == "device_lost"
        card.plug_in()
        microphone_is(service, "listening")
        card.say(scene(0.3, "yes", 0.3)).wait()
        assert peer.until("turn_end")[-1]["complete"]
        assert service.status()["microphone"]["losses"] == 1
        service.process.terminate()
        assert service.wait() == 0


def test_with_no_such_microphone_it_tells_systemd_why_and_takes_another_at_a_reload(card):
    (path := card.folder / "s.toml").write_text('microphone = "absent"')
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(address := str(card.folder / "notify"))
        env = card.env | {"NOTIFY_SOCKET": address}
        with serving("--no-words", "--settings", path, microphone=True, env=env) as service:
            assert systemd.recv(999) == b"READY=1"
            wait_until(lambda: systemd.recv(999).startswith(b"WATCHDOG=1\nSTATUS=no free micro"))
            (peer := service.connect()).send("listen")
            assert peer.until("turn_end")[-1]["reason"] == "device_lost"
            path.write_text('microphone = "virtual"')
            service.connect().ask("reload")
            microphone_is(service, "listening")
            assert service.journal.count("no free microphone") == 1


def test_without_echo_cancellation_the_device_never_answers_itself(card):
    (path := card.folder / "s.toml").write_text('speaker = "echoing"')
    with serving("--no-words", "--settings", path, microphone=True, env=card.env) as service:
        microphone_is(service, "listening")
        with Client(service.socket, audio="all") as client:
            client.play(to_pcm16(sound("request")))
            assert client.status()["speaking"]
            assert client.wait_until_played(30)
            over = client.t
            echo = []
            for clip in client.audio():
                echo.append(abs(clip.samples).max())
                if clip.start > over + 0.5:
                    break
            status = client.status()
    assert max(echo) > 0.05
    assert (status["state"], status["turns"], status["speaking"]) == ("idle", 0, False)


def test_a_person_interrupts_and_the_playback_stops(card):
    (path := card.folder / "s.toml").write_text('echo = "microphone"\nspeaker = "virtual"')
    with serving("--no-words", "--settings", path, microphone=True, env=card.env) as service:
        microphone_is(service, "listening")
        peer = service.connect()
        with Client(service.socket) as client:
            client.play(to_pcm16(scene(*["long"] * 10)))
            person = card.say(scene(0.3, "second_voice"))
            assert kinds(peer.until("speech_start")) == ["interrupt", "speech_start"]
            assert client.wait_until_played(5)
            person.kill()
            person.wait()


def test_software_echo_cancellation_takes_out_what_play_sent(card):
    (path := card.folder / "s.toml").write_text('echo = "software"\nspeaker = "echoing"')
    with serving("--no-words", "--settings", path, microphone=True, env=card.env) as service:
        microphone_is(service, "listening")
        with Client(service.socket, audio="all") as client:
            client.play(to_pcm16(played := scene("request", "question")))
            assert client.wait_until_played(30)
        heard = np.concatenate([clip.samples for clip in client.audio()])
    assert np.sum(heard**2) < np.sum(played**2) / 4


def test_stop_ends_the_playback(card):
    with serving("--no-words", env=card.env) as service, Client(service.socket) as client:
        client.play(bytes(44_100 * 4 * 30), rate=44_100, channels=2)
        assert not client.wait_until_played(0.1)
        client.stop()
        assert client.wait_until_played(0)
        assert not client.status()["speaking"]
