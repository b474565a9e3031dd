"""Learns how the room carries the loudspeaker to the microphone, and subtracts that echo.

It is a Kalman filter on partitioned spectra, with a diagonal covariance. Subtracting leaves
a person's voice whole, and the filter slows its own learning while they talk.
"""

import math

import numpy as np

from turnkeeper.units import FRAME, RATE, Samples

PARTITIONS = 20  # frames of echo: 0.64 s, for the sound card's delay and then the room's tail
INITIAL_COVARIANCE = 4.0  # of a weight, against the whole echo's gain
COVARIANCE_DECAY = 0.78  # from each partition to the next, as a room's echo dies away
# On the Kalman gain and on the covariance update, because half of each window is padding.
GAIN_SCALE, UPDATE_SCALE = 1.4, 0.7
# As shares of a weight's power: always, and while the echo path is changing.
PROCESS_NOISE, FAST_PROCESS_NOISE = 5e-4, 0.04
PROCESS_NOISE_FLOOR = 1e-5  # so that a loudspeaker that was muted can be learnt again
NOISE_SMOOTHING = 0.7  # a frame, of the observation noise: the power that is not echo
GAIN_SMOOTHING = 0.997  # a frame, of the echo's gain: about 10 s
PATH_CHANGE = 0.45  # the coherence from which the echo path is taken to be changing
DIVERGED, RESET_SHARE = 0.6, 0.25  # from this coherence, so much initial covariance is restored
COHERENCE_SMOOTHING = 0.8  # a frame
COHERENCE_EDGES = np.array([0, 500, 1000, 2000]) * 2 * FRAME // RATE  # from Hz
_TINY = 1e-12
_INITIAL = INITIAL_COVARIANCE * COVARIANCE_DECAY ** np.arange(PARTITIONS, dtype=np.float32)[:, None]
_RADIANS = np.linspace(0, np.pi, FRAME + 1, dtype=np.float32)  # a sample, in each bin


class RoomFilter:
    def __init__(self) -> None:
        shape = (PARTITIONS, FRAME + 1)
        self.residual = np.zeros(FRAME + 1, np.float32)  # the echo power that it expects to miss
        # Between the error and the echo estimate, from 0 to 1. A person's voice has none; it
        # rises when the volume, the delay or the room has just changed.
        self.coherence = 0.0
        self._played = np.zeros(shape, np.complex64)  # spectra of the reference, newest first
        self._weights = np.zeros(shape, np.complex64)
        self._covariance = np.tile(_INITIAL, FRAME + 1)
        self._observation_noise = np.zeros(FRAME + 1, np.float32)
        self._previous = np.zeros(FRAME, np.float32)
        self._energies = np.array([1e-9, 1e-3])  # of the microphone and the reference
        self._moments = np.zeros((3, len(COHERENCE_EDGES)), complex)
        self._clocks = _Clocks()

    def subtract(self, microphone: Samples, reference: Samples) -> Samples:
        """One frame of each."""
        self._played[1:] = self._played[:-1]
        self._played[0] = np.fft.rfft(np.concatenate((self._previous, reference)))
        self._previous = reference
        estimate = np.fft.irfft((self._weights * self._played).sum(axis=0))[FRAME:]
        both = np.array((estimate, microphone - estimate), np.float32)
        self._energies *= GAIN_SMOOTHING
        self._energies += microphone @ microphone + _TINY, reference @ reference + 1e-6
        spectra = np.fft.rfft(np.concatenate((np.zeros_like(both), both), axis=1))
        self._compare(spectra)
        self._learn(*spectra)
        return both[1]

    def _compare(self, spectra: np.ndarray) -> None:
        """How much of what is left is only the estimate at another gain and phase, band by band."""
        products = spectra[[0, 1, 1]] * spectra[[0, 1, 0]].conj()
        self._moments = COHERENCE_SMOOTHING * self._moments + np.add.reduceat(
            products, COHERENCE_EDGES, axis=1
        )
        estimate, rest, shared = abs(self._moments)
        self.coherence = math.sqrt((shared**2 / (estimate + _TINY)).sum() / (rest.sum() + _TINY))

    def _learn(self, estimate: np.ndarray, error: np.ndarray) -> None:
        gain = np.float32(self._energies[0] / self._energies[1])
        self._observation_noise += (1 - NOISE_SMOOTHING) * (power(error) - self._observation_noise)
        residual = gain * self._covariance * power(self._played)
        self.residual = residual.sum(axis=0)
        total = self.residual + 2 * self._observation_noise + _TINY
        self._weights += (
            self._covariance * self._played.conj() * (error * (GAIN_SCALE * gain / total))
        )
        self._weights *= self._clocks.follow(estimate, error, self._observation_noise)
        response = np.fft.irfft(self._weights)
        response[:, FRAME:] = 0  # overlap-save: a partition is one frame long
        self._weights[:] = np.fft.rfft(response)
        self._covariance *= 1 - residual * (UPDATE_SCALE / total)
        process_noise = FAST_PROCESS_NOISE if self.coherence > PATH_CHANGE else PROCESS_NOISE
        if self.coherence > DIVERGED:
            np.maximum(self._covariance, RESET_SHARE * _INITIAL, out=self._covariance)
        self._covariance += process_noise / gain * power(self._weights) + PROCESS_NOISE_FLOOR


class _Clocks:
    """A phase-locked loop on the echo's delay, which creeps when two cards keep their own time.

    Without it, clocks 60 ppm apart leave the filter taking out 3 dB in place of 19.
    """

    PULL, INTEGRATE = 0.3, 0.02  # of a frame's error in delay, onto the delay and onto its rate
    FASTEST = 500e-6 * FRAME  # samples a frame: crystals are within 100 ppm
    LEAST_EVIDENCE = 500.0  # a frame with no more echo than noise moves nothing

    def __init__(self) -> None:
        self._rate = self._usual_evidence = 0.0

    def follow(self, estimate: np.ndarray, error: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """The spectrum of the delay to add before the next frame."""
        slope = _RADIANS * estimate
        weighted = slope / (noise + 1e-9)
        evidence = float(np.vdot(weighted, slope).real)
        self._usual_evidence += 0.05 * (evidence - self._usual_evidence)
        evidence = max(evidence, self._usual_evidence) + self.LEAST_EVIDENCE
        late = -float(np.vdot(weighted, error).imag) / evidence  # samples, by least squares
        self._rate = min(max(self._rate + self.INTEGRATE * late, -self.FASTEST), self.FASTEST)
        return np.exp(-1j * _RADIANS * (self._rate + self.PULL * late))


def power(spectrum: np.ndarray) -> np.ndarray:
    return spectrum.real**2 + spectrum.imag**2
