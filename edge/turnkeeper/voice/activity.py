"""Voice activity: webrtcvad as a cheap gate, then a network that confirms the near speaker."""

from dataclasses import dataclass

import numpy as np

from turnkeeper.runtime import Session
from turnkeeper.units import FRAME, Samples, Vector
from turnkeeper.voice.gate import Gate
from turnkeeper.voice.verdict import Output, Voice

CONTEXT = 64  # samples of the previous frame that the network also sees
CUES = 8  # that it sees beside the audio: the gate's levels, and what the device is playing
_WATCH_FRAMES = 28  # after speech the network runs whatever the gate says: a breath is faint
_FORGET_FRAMES = 16  # of a closed gate after that: whoever speaks next may be far softer


@dataclass(frozen=True, slots=True)
class VoiceThresholds:
    """In the network's log odds."""

    start: float = 0.0
    stop: float = 0.0  # below `start`, which keeps a word in one piece
    likely: float = 0.0  # a spoken word reaches this, and the first notes of a tune seldom do
    sure: float = 0.0  # most words reach this within a syllable, and a cough does not
    soon: float = 0.0  # of speech within a quarter of a second
    hum: float = 0.0
    cancelled: float = 0.0  # added over a cancelled echo, where a sound is judged again anyway


@dataclass(frozen=True, slots=True)
class VoiceModel:
    network: Session
    thresholds: VoiceThresholds


class VoiceActivity:
    """One stream's decisions. The network is shared, and its state lives here."""

    def __init__(self, model: VoiceModel) -> None:
        self._network = network = model.network
        self._thresholds = model.thresholds
        self._gate = Gate()
        self._since_voice = _WATCH_FRAMES
        self._idle = 0  # frames in a row without the network
        self._heard = False  # any voice, since it last forgot
        self._highest = 0.0  # log odds, in the present run of voice
        self._previous = np.zeros(FRAME, np.float32)
        # Bound once: looking the tensors up at each call would cost a third of the network's time.
        self._binding = network.io_binding()
        self.tensors: dict[str, Vector] = {}
        for bind, ports in (
            (self._binding.bind_input, network.get_inputs()),
            (self._binding.bind_output, network.get_outputs()),
        ):
            for port in ports:
                tensor = self.tensors[port.name] = np.zeros(port.shape, np.float32).reshape(-1)
                bind(port.name, "cpu", 0, np.float32, port.shape, tensor.ctypes.data)

    def forget(self) -> None:
        """Judge the next voice as a stream's first, and not against a louder one before it."""
        self._gate.start_again()
        self._heard = False
        self.tensors["state"][:] = 0

    def __call__(self, frame: Samples, level: float, output: Output = Output.NONE) -> Voice:
        previous, self._previous = self._previous, frame
        passes = self._gate.passes(frame, level)
        if output is Output.AUDIBLE:  # it must hear that voice out, to know it when it runs on
            self._since_voice, self._heard = min(self._since_voice, 1), True
        if not passes and self._since_voice >= _WATCH_FRAMES:
            self._idle += 1
            if self._heard and self._idle >= _FORGET_FRAMES:
                self.forget()
            return Voice.SILENT
        self._idle, tensors, limits = 0, self.tensors, self._thresholds
        tensors["audio"][:CONTEXT] = previous[-CONTEXT:]
        tensors["audio"][CONTEXT:] = frame
        playing = output is Output.AUDIBLE, output is Output.CANCELLED
        tensors["cues"][:] = *self._gate.levels(), *playing
        self._network.run_with_iobinding(self._binding)
        tensors["state"][:] = tensors["next_state"]
        speaking, soon, hum, *anybody = tensors["voice"].tolist()  # a network may lack the last
        speaking += limits.cancelled * playing[1]
        if speaking > (limits.start if self._since_voice else limits.stop):
            self._highest = speaking if self._since_voice else max(speaking, self._highest)
            self._since_voice, self._heard = 0, True
            if self._highest < limits.likely:
                return Voice.DOUBTFUL
            if hum > limits.hum:
                return Voice.HUMMING
            return Voice.LIKELY if self._highest < limits.sure else Voice.SPEAKING
        self._since_voice += 1
        if soon > limits.soon:
            return Voice.STIRRING
        return Voice.DISTANT if anybody and anybody[0] > 0 else Voice.SILENT
