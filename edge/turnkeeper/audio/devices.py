"""PortAudio's sound devices: finding one by name, and opening and closing it safely."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import FRAME, RATE

Direction = Literal["input", "output"]

_SHORT_BUFFER_SECONDS = 0.016
CLOSE_SECONDS = 1.0  # a wedged device hangs in close(), and is then left behind
USUAL_RATES = (48_000, 44_100, 32_000, 22_050, 8_000)  # Hz
MOST_REAL_CHANNELS = 16  # a device that offers more is a plug-in, which mixes channels itself

_portaudio = threading.Lock()  # PortAudio's set-up is not thread-safe
_entered: float | None = None  # when the thread that holds that lock took it


class DeviceLost(TurnkeeperError):
    """The device is absent, busy, unplugged or stalled. Opening it again later may work."""


@dataclass(frozen=True)
class Device:
    index: int
    name: str
    channels: int
    rate: int
    default: bool


def list_devices(direction: Direction = "input") -> list[Device]:
    """The devices that can be opened now. ALSA leaves out one that another program holds."""
    with _quietly():
        host = _host()
        try:
            return _devices(host, direction)
        finally:
            host.terminate()


def busy_seconds() -> float:
    """For how long a call into the sound library has been running; 0 if none is."""
    entered = _entered
    return 0.0 if entered is None else time.monotonic() - entered


def buffer_length(rate: int, direction: Direction) -> int:
    """Samples in each callback. A microphone's are one frame, for the fewest wake-ups. Where that
    is no whole number, as at 44.1 kHz, they are half: a frame may then wait for the next."""
    length, rest = divmod(rate * FRAME, RATE)
    return length if direction == "input" and not rest else round(rate * _SHORT_BUFFER_SECONDS)


class Stream:
    """A float32 stream that calls `callback` as PyAudio does, from `start` until `close`."""

    def __init__(self, name: str | None, direction: Direction, callback: Callable) -> None:
        with _quietly():
            self._host = _host()
            try:
                self.device = choose(_devices(self._host, direction), name, direction)
                self._stream, self.rate, self.channels = self._open(direction, callback)
            except BaseException:
                self._host.terminate()
                raise

    def _open(self, direction: Direction, callback: Callable) -> tuple[Any, int, int]:
        """PortAudio converts any sample width, but neither the rate nor the channels."""
        device = self.device
        # Both sides of a real card: an I2S microphone may sit on either.
        usual = min(device.channels, 2) if device.channels <= MOST_REAL_CHANNELS else 1
        rates = dict.fromkeys((RATE, device.rate, *USUAL_RATES))
        failures = []
        for channels, rate in product(dict.fromkeys((usual, device.channels, 1)), rates):
            try:
                stream = self._host.open(
                    format=_pyaudio().paFloat32,
                    rate=rate,
                    channels=channels,
                    frames_per_buffer=buffer_length(rate, direction),
                    stream_callback=callback,
                    start=False,
                    **{direction: True, f"{direction}_device_index": device.index},
                )
            except (OSError, ValueError) as error:
                failures.append(error)
            else:
                return stream, rate, channels
        raise DeviceLost(f"cannot open '{device.name}': {failures[0].args[-1]}")

    def start(self) -> None:
        try:
            with _quietly():
                self._stream.start_stream()
        except OSError as error:
            self.close()
            raise DeviceLost(f"cannot start '{self.device.name}': {error.args[-1]}") from None

    def close(self) -> None:
        def release() -> None:
            with suppress(OSError):
                self._stream.close()
            self._host.terminate()

        with _quietly():
            closer = threading.Thread(target=release, daemon=True)
            closer.start()
            closer.join(CLOSE_SECONDS)


def _pyaudio() -> ModuleType:
    try:
        import pyaudio
    except ImportError:
        raise TurnkeeperError(
            "sound devices need PyAudio: 'sudo apt install gcc python3-dev portaudio19-dev', "
            "then install turnkeeper with the 'mic' extra"
        ) from None
    return pyaudio


def _host() -> Any:
    """A new one scans for devices again."""
    try:
        return _pyaudio().PyAudio()
    except OSError:
        raise TurnkeeperError(
            "ALSA cannot read its settings: correct or remove ~/.asoundrc or /etc/asound.conf; "
            "'arecord -L' names the line"
        ) from None


def _devices(host: Any, direction: Direction) -> list[Device]:
    default = None
    with suppress(OSError):
        default = getattr(host, f"get_default_{direction}_device_info")()["index"]
    return [
        Device(index, about["name"], channels, round(about["defaultSampleRate"]), index == default)
        for index, about in enumerate(
            map(host.get_device_info_by_index, range(host.get_device_count()))
        )
        if (channels := about[f"max{direction.title()}Channels"])
    ]


def choose(devices: list[Device], name: str | None, direction: Direction) -> Device:
    kind = "microphone" if direction == "input" else "speaker"
    if not devices:
        raise DeviceLost(f"no {kind} found: 'turnkeeper doctor' can say why")
    if not name:
        return max(devices, key=lambda device: device.default)
    matching = [device for device in devices if name.casefold() in device.name.casefold()]
    if not matching:
        names = ", ".join(f"'{device.name}'" for device in devices)
        raise DeviceLost(f"no free {kind} has '{name}' in its name; there are {names}")
    return max(matching, key=lambda device: device.name.casefold() == name.casefold())


@contextmanager
def _quietly() -> Iterator[None]:
    """ALSA and JACK print a line on stderr for every device that they probe and do not find."""
    global _entered
    with _portaudio, Path(os.devnull).open("wb") as nowhere:
        stderr = os.dup(2)
        os.dup2(nowhere.fileno(), 2)
        try:
            _entered = time.monotonic()
            yield
        finally:
            _entered = None
            os.dup2(stderr, 2)
            os.close(stderr)
