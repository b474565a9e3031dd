"""More voices, hums and coughs than `sounds` has, for training only."""

import numpy as np
from numpy.random import Generator
from scipy import signal

from turnkeeper.features.contours import HOP_SECONDS, contours
from turnkeeper.units import RATE, Samples
from turnkeeper_export.synthetic.short_sounds import COMMANDS, by_kind, resonate

_PIPER = tuple(f"en_US/{name}/medium/en_US-{name}-medium" for name in ("norman", "kristin"))
_ESPEAK = (
    *("m5", "m6", "m7", "f5", "klatt", "klatt2", "klatt3"),
    *("Andy", "Annie", "david", "edward", "grandma", "grandpa"),
)
_LONGEST = 0.85  # seconds; given so little to say, Piper sometimes babbles on
_ESPEAK_LINES = {
    "mm-hm, synthesised": ("[[m-h'm-]]", "[[mh'Vm]]?", "[[@mh'@m]]", "hmm", "[[m-m-h'm-m-]]?"),
    "uh-huh, synthesised": ("uh-huh.", "[[Vh'V]]?"),
    "stop, synthesised": COMMANDS,
}
_PIPER_HUMS = [
    f"[[{first}h{second}]]{mark}"
    for first in ("m", "mm", "əm", "ʌm", "")
    for second in ("ˈm̩", "ˈmm", "ˈəm", "ˈʌm")  # noqa: RUF001
    for mark in ".?"
]
_PIPER_LINES = {
    "mm-hm, synthesised": _PIPER_HUMS + ["[[mːhˈmː]].", "hmm."] * 5,  # noqa: RUF001
    "uh-huh, synthesised": ("uh-huh.", "uh huh?", "uh-huh!", "aha.") * 3,
    "stop, synthesised": (*COMMANDS, "Hang on.", "Enough.", "Never mind.", "No, no.", "Pause.") * 3,
}


def short_sounds() -> dict[str, list[Samples]]:
    """By kind. Each voice also gives commands, so that no voice stands for "ignore this"."""
    scripts = {f"en-us+{variant}": _ESPEAK_LINES for variant in _ESPEAK}
    said = by_kind({**scripts, **dict.fromkeys(_PIPER, _PIPER_LINES)})
    return {kind: [s for s in sounds if len(s) <= _LONGEST * RATE] for kind, sounds in said.items()}


def revoiced(sound: Samples, rng: Generator) -> Samples:
    """As another person might say it: pitch, length of throat and pace each change on their own.

    Resampling moves the formants, and pitch-synchronous overlap-add (Moulines and Charpentier 1990)
    the rest.
    """
    times = np.arange(0, len(sound), throat := rng.uniform(0.78, 1.1))
    edge = RATE // 25  # longer than any period
    sound = np.pad(np.interp(times, np.arange(len(sound)), sound), edge).astype(np.float32)
    voice = contours(sound[: len(sound) // 2 * 2])
    voiced = voice.periodicity > 0.6
    if not voiced.any():
        return sound[edge:]
    periods = RATE / 62 / 2 ** (signal.medfilt(voice.pitch) / 12)
    stretch = np.clip(RATE / rng.uniform(85, 230) / np.median(periods[voiced]), 0.7, 2)
    pace, at = rng.uniform(0.75, 1.25) / throat, 0.0
    made = np.zeros(int(len(sound) / pace) + 2 * edge, np.float32)
    while (source := edge + int(at * pace)) < len(sound) - edge:
        hop = min(int((source - edge / 2) / HOP_SECONDS / RATE), len(voiced) - 1)
        period = int(periods[hop]) if voiced[hop] else int(rng.integers(60, 100))
        if voiced[hop]:
            source += int(sound[source - period // 2 :][:period].argmax()) - period // 2
        grain = sound[source - period : source + period] * np.hanning(2 * period)
        made[edge + int(at) - period :][: 2 * period] += grain
        at += period * (stretch if voiced[hop] else 1)
    return made[edge : edge + int(at)]


def opened(hum: Samples, rng: Generator) -> Samples:
    """A hum whose lips part for the second syllable: "m-hum"."""
    bands = ((450, 750), (1000, 1500), (2200, 2900))
    formants = [(rng.uniform(*band), rng.uniform(100, 200), 1) for band in bands]
    vowel = resonate(signal.lfilter([1, -0.9], [1], hum), formants)
    start = rng.uniform(0.35, 0.55)
    times = start + np.array([0, 0.06, 0.12, 0.2]) * rng.uniform(1, 1.8)
    mouth = np.interp(np.linspace(0, 1, len(hum)), times, [0, 1, 1, 0]) * rng.uniform(0.3, 0.9)
    loudness = rng.uniform(1, 2.5) * hum.std() / vowel.std()
    return ((1 - mouth) * hum + mouth * loudness * vowel).astype(np.float32)


def rough_cough(rng: Generator) -> Samples:
    """Bursts of any colour, through which the vocal folds may rattle."""
    bands = ((200, 500), (500, 1000), (1100, 2000), (2200, 4500))
    formants = [(rng.uniform(*b), rng.uniform(120, 400), 10 ** rng.uniform(-1, 0)) for b in bands]
    bursts = []
    for _ in range(rng.integers(1, 4)):
        time = np.linspace(0, 1, round(rng.uniform(0.15, 0.45) * RATE))
        wander = np.interp(time, np.linspace(0, 1, 40), rng.normal(1, rng.uniform(0.03, 0.2), 40))
        pitch = rng.uniform(130, 420) * (1 - rng.uniform(0, 0.4) * time) * wander
        folds = signal.sawtooth(2 * np.pi * np.cumsum(pitch) / RATE)
        rattle = np.interp(time, [0, 0.2, 0.5, 0.8, 1], 2 * rng.random(5) ** 2)
        times = [0, rng.uniform(0.02, 0.1), 0.35, 0.75, 1]
        loudness = np.interp(time, times, [0, 1, rng.uniform(0.15, 0.7), rng.uniform(0.05, 0.5), 0])
        burst = (rng.standard_normal(len(time)) + rattle * folds) * loudness * rng.uniform(0.4, 1)
        bursts += [burst, np.zeros(round(rng.uniform(0.02, 0.15) * RATE))]
    return resonate(np.concatenate(bursts[:-1]), formants)
