import subprocess
import sys
import textwrap
import threading
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest

from support.laws import only
from support.soundcard import needs_soundcard, soundcard
from support.sounds import scene, sound, write_wav
from turnkeeper import Listener
from turnkeeper.audio import devices, microphone
from turnkeeper.audio.microphone import DeviceLost, Microphone
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import RATE


class I2sCard:
    """PyAudio with one card that offers only 48 kHz stereo. A virtual card cannot overflow."""

    def __init__(self):
        self.wedged = threading.Lock()

    def get_device_count(self):
        return 1

    def get_device_info_by_index(self, _):
        return {"name": "Voice HAT (hw:1,0)", "maxInputChannels": 2, "defaultSampleRate": 44100.0}

    def get_default_input_device_info(self):
        raise OSError("No Default Input Device Available")

    def open(self, rate, channels, stream_callback, **_):
        if (rate, channels) != (48000, 2):
            raise OSError(-9997, "Invalid sample rate")
        self.callback = stream_callback
        return self

    def deliver(self, status=0):
        on_the_right = np.tile(np.float32([0, 0.25]), 384) * np.repeat(np.float32([1, -1]), 384)
        self.callback(np.tile(on_the_right, 2).tobytes(), 768, None, status)

    def close(self):
        with self.wedged:
            pass

    start_stream = terminate = lambda self: None


@pytest.fixture
def card(monkeypatch):
    card = I2sCard()
    monkeypatch.setitem(sys.modules, "pyaudio", SimpleNamespace(PyAudio=lambda: card, paFloat32=1))
    return card


def test_a_card_without_16_khz_mono_is_converted(card):
    with Microphone("voice hat") as opened:
        for _ in range(10):
            card.deliver()
        *_, last = islice(opened, 10)
    assert len(last.samples) == 256
    assert last.samples.std() == pytest.approx(0.25, abs=0.01)


def test_a_change_of_rate_leaves_no_frame_waiting_for_the_next_block(card):
    with Microphone() as opened:
        card.deliver()
        card.deliver()
        assert [len(block.samples) for block in islice(opened, 2)] == [256, 256]


def test_an_overflow_is_counted(card):
    with Microphone() as opened:
        card.deliver()
        card.deliver(status=2)
        before, after = islice(opened, 2)
    assert before.lost == 0
    assert after.lost >= 256


def test_a_reader_that_falls_far_behind_is_told_exactly_what_it_lost(card):
    with Microphone() as opened:
        for _ in range(625 + 40):
            card.deliver()
        assert not any(block.lost for block in islice(opened, 625))
        card.deliver()
        assert next(iter(opened)).lost == 40 * 256


def test_a_wedged_device_is_noticed_left_behind_and_opened_again(card, monkeypatch):
    monkeypatch.setattr(microphone, "STALL_SECONDS", 0.05)
    monkeypatch.setattr(devices, "CLOSE_SECONDS", 0.05)
    device = Microphone()
    with card.wedged:
        with pytest.raises(DeviceLost, match="stalled"), device:
            card.deliver()
            list(device)
        with device:
            card.deliver()
            assert len(next(iter(device)).samples)


def test_a_wrong_name_lists_the_right_ones(card):
    with pytest.raises(DeviceLost, match=r"'usb'.*Voice HAT"), Microphone("usb"):
        pass


def test_without_pyaudio_the_error_names_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyaudio", None)
    with pytest.raises(TurnkeeperError, match="'mic' extra"), Microphone():
        pass


@needs_soundcard
def test_a_real_device_is_heard_exactly_and_quietly_and_again_after_unplugging(tmp_path):
    program = """
        import sys
        from turnkeeper.audio.microphone import DeviceLost, Microphone
        microphone = Microphone("virtual mic")
        with open(sys.argv[1], "wb") as heard:
            while sys.stdin.readline():
                try:
                    with microphone:
                        for count, block in enumerate(microphone):
                            heard.write(block.samples.tobytes())
                            if not count:
                                print("listening", flush=True)
                except DeviceLost:
                    print("lost", flush=True)
    """
    command = [sys.executable, "-c", textwrap.dedent(program), tmp_path / "heard"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with soundcard() as card, subprocess.Popen(command, env=card.env, text=True, **pipes) as child:
        for _ in range(2):
            print(file=child.stdin, flush=True)
            assert child.stdout.readline() == "listening\n"
            card.say(scene(0.2, "yes", 0.5)).wait()
            card.unplug()
            assert child.stdout.readline() == "lost\n"
            card.plug_in()
        _, complaints = child.communicate()
    assert (tmp_path / "heard").read_bytes().count(sound("yes")[: RATE // 10].tobytes()) == 2
    assert all("pa_linux_alsa" in line for line in complaints.splitlines())  # of the unplugging


@needs_soundcard
@pytest.mark.parametrize("live", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_the_microphone_ends_a_turn_within_50_ms_of_where_replay_does(live, tmp_path):
    """With `live`, a busy machine sheds stages, and the decision is then rightly another."""
    program = f"""
        from turnkeeper import Listener
        import time
        with Listener(microphone="virtual", live={live}) as listener:
            while not listener.t:
                time.sleep(0.01)
            print("listening", flush=True)
            end = next(event for event in listener if event.event == "turn_end")
            print(end.t, round(end.audio.start * {RATE}) + end.audio.samples.argmax())
    """
    said = scene(0.5, "request", 3)
    command = [sys.executable, "-c", textwrap.dedent(program)]
    with (
        soundcard() as card,
        subprocess.Popen(command, env=card.env, text=True, stdout=subprocess.PIPE) as child,
    ):
        assert child.stdout.readline() == "listening\n"
        with card.say(said) as player:
            ended, loudest = map(float, child.stdout.readline().split())
            player.kill()
    waited = np.zeros(int(loudest) - said.argmax(), np.float32)  # the card was silent until then
    with Listener(write_wav(tmp_path / "said.wav", scene(waited, said))) as replay:
        assert only(replay, "turn_end").t == pytest.approx(ended, abs=0.05)
