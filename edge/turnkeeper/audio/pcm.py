"""PCM in any form to 16 kHz mono float32, a chunk at a time."""

import numpy as np

from turnkeeper.audio.mixer import Mixer
from turnkeeper.audio.resampler import Resampler
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import RATE, Samples

RATES = range(4_000, 768_001)  # Hz: from half a telephone's to the fastest converter sold
WIDTHS = range(1, 5)  # bytes a sample
CHANNELS = range(1, 65)  # well past any microphone array
CEILING = 32.0  # 30 dB over full scale: keeps a float file's headroom, and every square finite

_INT16_STEP = np.float32(2**-15)


class Incomplete(TurnkeeperError):
    """A file has given all the audio that it can, and that is not all that it should hold."""

    @classmethod
    def after(cls, heard: float, promised: float) -> "Incomplete":
        share = f" of {promised:.1f}" if promised - heard > 0.1 else ""
        return cls(f"cut short or damaged: {heard:.1f}{share} s of audio could be read")


class Converter:
    """Converts one stream. The output does not depend on how the stream is cut into chunks.

    Bytes are interleaved little-endian integers, unsigned when 8-bit, as in a WAV file; a chunk
    may end in mid-sample. An array is flat and interleaved, or has a column for each channel.
    Its type gives its scale: floats reach full scale at 1.0.
    """

    def __init__(self, rate: int = RATE, width: int = 2, channels: int = 1) -> None:
        rate = _whole("the sample rate in Hz", rate, RATES)
        self._width = _whole("the sample width in bytes", width, WIDTHS)
        self._channels = _whole("the number of channels", channels, CHANNELS)
        self._mixer = Mixer(rate, self._channels) if channels > 1 else None
        self._resampler = Resampler(rate, RATE) if rate != RATE else None
        self._part_sample = b""

    def convert(self, chunk: bytes | bytearray | memoryview | np.ndarray) -> Samples:
        """The samples that this chunk completes. Never a view of the caller's buffer."""
        if isinstance(chunk, np.ndarray):
            samples = self._from_array(chunk)
        elif isinstance(chunk, (bytes, bytearray, memoryview)):
            samples = self._from_bytes(bytes(chunk))
        else:
            raise TurnkeeperError(f"audio must be bytes or an array, not {type(chunk).__name__}")
        if self._mixer:
            samples = self._mixer.mix(samples)
        return self._resampler.push(samples) if self._resampler else samples

    def flush(self) -> Samples:
        """End the stream: the last few milliseconds, which a change of rate holds back."""
        self._part_sample = b""
        return self._resampler.flush() if self._resampler else np.zeros(0, np.float32)

    def _from_bytes(self, data: bytes) -> Samples:
        data = self._part_sample + data
        count = len(data) // self._width
        self._part_sample = data[count * self._width :]
        if self._width == 3:
            padded = np.zeros((count, 4), np.uint8)
            padded[:, 1:] = np.frombuffer(data, np.uint8, count * 3).reshape(count, 3)
            return self._from_integers(padded.view("<i4").ravel())
        kind = "<i2" if self._width == 2 else "<i4" if self._width == 4 else "u1"
        return self._from_integers(np.frombuffer(data, kind, count))

    def _from_array(self, array: np.ndarray) -> Samples:
        if array.ndim != 1:
            if array.shape[1:] != (self._channels,):
                raise TurnkeeperError(
                    f"audio of shape {array.shape} is not (samples, {self._channels}): "
                    "give a column for each channel, and set channels to match"
                )
            array = array.ravel()
        if array.dtype.kind == "f":
            if array.itemsize == 4 and np.vdot(array, array) < CEILING**2:  # false for a NaN
                return array.astype(np.float32)
            finite = np.where(np.isfinite(array), array, 0)
            return finite.clip(-CEILING, CEILING).astype(np.float32, copy=False)
        if array.dtype.kind in "iu":
            return self._from_integers(array)
        raise TurnkeeperError(f"audio must be integers or floats, not {array.dtype}")

    def _from_integers(self, array: np.ndarray) -> Samples:
        samples = array.astype(np.float32)
        # 64 bits is what numpy makes of Python's integers, and says nothing about their scale.
        width = array.itemsize if array.itemsize < 8 else self._width
        samples *= _INT16_STEP if width == 2 else np.float32(2.0 ** (1 - 8 * width))
        if array.dtype.kind == "u":
            samples -= 1
        return samples


def to_pcm16(samples: Samples) -> bytes:
    """16-bit little-endian PCM, clipped at full scale."""
    return np.rint(samples * 32768).clip(-32768, 32767).astype("<i2").tobytes()


def _whole(what: str, value: object, allowed: range) -> int:
    if isinstance(value, (int, float, np.integer)) and value % 1 == 0 and int(value) in allowed:
        return int(value)
    raise TurnkeeperError(
        f"{what} must be a whole number from {allowed[0]} to {allowed[-1]}, not {value!r:.40}"
    )
