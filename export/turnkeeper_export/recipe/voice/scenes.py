"""Scenes for training voice activity: people, a television, the device itself, and other sounds."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from turnkeeper.units import FRAME_SECONDS, RATE, Samples
from turnkeeper.voice.verdict import Output
from turnkeeper_export.synthetic.cast import LEVEL, Cast
from turnkeeper_export.synthetic.scenes import below, coloured, looped, telephone
from turnkeeper_export.synthetic.tracks import Track, in_a_row, mixed, silence

KINDS = {"people": 0.25, "sounds": 0.2, "television": 0.19, "device": 0.28, "echo": 0.04}
KINDS |= {"backchannel": 0.04}
_WAITS = (0.6, 0.28, 0.12)  # of the answers come at once, at leisure, and over the question's end


@dataclass(frozen=True)
class Scene:
    audio: Samples
    labels: np.ndarray
    outputs: list[Output]  # what the engine has been told of the device, at each frame


class Stage:
    """Each of `KINDS` is a method that gives a track. It may note when the device plays."""

    def __init__(self, cast: Cast, rng: Generator) -> None:
        self._cast, self._rng = cast, rng
        self._playing: list[tuple[float, float, Output]] = []

    def scene(self, kind: str) -> Scene:
        rng, self._playing = self._rng, []
        track: Track = getattr(self, f"_{kind}")()
        audio, labels = track.audio, track.labels()
        if kind != "echo":
            audio = self._noisy(audio, 0.3 if kind == "people" else 0.12)
        if kind in ("people", "sounds") and rng.random() < 0.25:  # a speakerphone leaves no echo
            self._playing.append((rng.uniform(0, 2), track.seconds, Output.CANCELLED))
        audio = telephone(audio) if rng.random() < 0.08 else audio
        gain = 10 ** (rng.uniform(-32, 8) / 20) * 32767
        outputs = [Output.NONE] * len(labels)
        for start, stop, output in self._playing:
            for index in range(round(start / FRAME_SECONDS), round(stop / FRAME_SECONDS)):
                outputs[index : index + 1] = [output] * (index < len(labels))
        stepped = np.clip(np.round(audio * gain), -32767, 32767) / 32767
        return Scene(stepped.astype(np.float32), labels, outputs)

    def _people(self) -> Track:
        """One after another, at levels of their own: a soft voice is no background by itself."""
        rng, cast, talks = self._rng, self._cast, []
        for _ in range(rng.integers(2, 4)):
            draw = rng.random()
            # Without monologues the head learns that whoever talks on and on is a television.
            talk = cast.monologue(rng.uniform(4, 14)) if draw < 0.16 else cast.turn()
            talk = (
                cast.short() if draw > 0.88 else talk.fading(rng) if rng.random() < 0.45 else talk
            )
            talk = talk.cut(0, talk.speech[-1][1] + rng.uniform(0.3, 2)).louder(rng.uniform(-9, 9))
            talks.append(talk)
        if rng.random() < 0.4:  # the stream begins with a word
            word = cast.word()
            talks.insert(0, word.cut(word.speech[0][0] + rng.uniform(-0.08, 0.04), word.seconds))
        elif rng.random() < 0.4:
            talks.insert(0, silence(rng.uniform(0, 4)))
        return self._in_room(in_a_row(talks), 0.4)

    def _sounds(self) -> Track:
        """Alone, before and after speech, in a pause of it, and under it."""
        rng, cast = self._rng, self._cast
        if rng.random() < 0.25:
            person = self._in_room(in_a_row([silence(rng.uniform(0, 3)), cast.turn()]), 0.3)
            under = looped(cast.sound().audio, len(person.audio), rng)
            return person.sounding(person.audio + below(under, LEVEL, rng.uniform(2, 20)))
        parts = [silence(rng.uniform(0, 1))]
        for _ in range(rng.integers(2, 5)):
            if rng.random() < 0.35:
                talk = cast.word()
                parts.append(talk.cut(0.3, talk.speech[-1][1] + rng.uniform(0.15, 1)))
            else:
                parts += [cast.sound().louder(rng.uniform(-8, 8)), silence(rng.uniform(0, 0.8))]
        return self._in_room(in_a_row(parts), 0.4)

    def _television(self) -> Track:
        rng, cast = self._rng, self._cast
        parts = [silence(rng.uniform(1, 6) if rng.random() < 0.85 else 0)]
        for _ in range(rng.integers(1, 3)):
            talk = cast.fluent() if rng.random() < 0.1 else cast.turn()
            parts += [talk.louder(rng.uniform(-2, 2)), silence(rng.exponential(1.5))]
        person = self._in_room(in_a_row(parts), 0.3)
        talk = cast.monologue(person.seconds, "fluent")
        if rng.random() < 0.3:  # one speaker throughout
            one = cast.monologue(1, "fluent")
            talk = in_a_row([one] * int(person.seconds / one.seconds + 1))
        audio = coloured(talk.audio[: len(person.audio)], rng)
        if rng.random() < 0.2:
            audio += below(looped(cast.sound().audio, len(audio), rng), LEVEL, rng.uniform(8, 20))
        audio = below(self._in_room(Track(audio), 0.85).audio, LEVEL, rng.uniform(9, 24))
        # Until the person speaks, the talk could be theirs.
        return replace(person.sounding(person.audio + audio), unsure=[(0, person.speech[0][0])])

    def _device(self) -> Track:
        """It asks, and may be answered at once. Its player may report the end up to 1.1 s early."""
        rng, cast, placed, at = self._rng, self._cast, [], self._rng.uniform(0, 0.6)
        loudness = rng.uniform(-6, 16) if rng.random() < 0.9 else -80  # or it is in headphones
        for _ in range(rng.integers(1, 4)):
            voice = cast.fluent().faster(int(rng.integers(11, 14)))
            first, last = voice.speech[0][0], voice.speech[-1][1] - rng.uniform(0, 0.12)
            said = voice.cut(max(first - 0.05, last - rng.uniform(1.5, 4)), last)
            said = cast.sound().cut(0, rng.uniform(0.5, 2)) if rng.random() < 0.05 else said
            early, end = loudness > -80 and rng.random() < 0.42, at + said.seconds
            done = end + (-rng.uniform(0.1, 1.1) if early else rng.uniform(-0.08, 0.2))
            placed.append(self._played(said, at, done := max(done, at + 0.3), loudness))
            wait = rng.choice([rng.uniform(0, 0.25), rng.uniform(0, 1.5), -rng.random()], p=_WAITS)
            at = max(end + rng.uniform(0.3, 1.2) if early else max(end, done) + wait, at)
            answer = voice if rng.random() < 0.05 else cast.word() if wait > 0 else cast.turn()
            answer = answer.cut(answer.speech[0][0] - 0.05, answer.speech[-1][1] + 1).cut(0, 3.5)
            answer = replace(answer, unsure=[(0, done - at + 0.2)])
            answer = in_a_row([answer, silence(0.4)])
            placed.append((at, self._in_room(answer, 0.4).louder(rng.uniform(-4, 4))))
            at = max(at + answer.seconds, done + 0.5)
        return mixed(placed)

    def _backchannel(self) -> Track:
        """The device says "mm-hm" in the middle of a turn, and the person goes on regardless."""
        rng, person = self._rng, self._in_room(self._cast.monologue(5), 0.4)
        said, at = self._cast.short(), rng.uniform(1, 4)
        said = said.cut(*said.speech[0])
        done = at + said.seconds + rng.uniform(-0.05, 0.15)
        played = self._played(said, at, done, rng.uniform(-6, 12) if rng.random() < 0.7 else -80)
        return mixed([(0, replace(person, unsure=[(at - 0.2, done)])), played])

    def _played(self, said: Track, at: float, done: float, decibels: float) -> tuple[float, Track]:
        heard = self._in_room(Track(np.pad(coloured(said.audio, self._rng), (0, RATE))), 0.8)
        self._playing.append((max(at - self._rng.uniform(0, 0.2), 0), done, Output.AUDIBLE))
        return at, Track(heard.audio, made_up=[(0, heard.seconds)]).louder(decibels)

    def _echo(self) -> Track:
        """What a canceller leaves of the device's voice, and what people say over it."""
        rng, cast = self._rng, self._cast
        parts = [silence(rng.uniform(2, 5))]
        for _ in range(4):
            talk = [cast.word, cast.short, cast.sound][rng.choice(3, p=[0.5, 0.4, 0.1])]()
            parts += [talk.cut(0.2, 2.5), silence(rng.uniform(0.5, 3))]
        person = self._in_room(in_a_row(parts), 0.8)
        self._playing.append((0, person.seconds, Output.CANCELLED))
        return person.sounding(cast.over_the_device(self._noisy(person.audio, 0.1)))

    def _in_room(self, track: Track, share: float) -> Track:
        rng = self._rng
        return (
            track.sounding(self._cast.scenery.room(track.audio, rng))
            if rng.random() < share
            else track
        )

    def _noisy(self, audio: Samples, share: float) -> Samples:
        rng = self._rng
        if rng.random() < share:
            return audio + below(
                self._cast.scenery.noise(len(audio), rng), LEVEL, rng.uniform(5, 28)
            )
        hiss = rng.standard_normal(len(audio), np.float32)
        return audio + below(hiss, LEVEL, rng.uniform(32, 70))
