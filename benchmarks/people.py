"""Whether it answers people, and only people: real sounds, quick answers and soft voices.

Needs piper-tts and huggingface-hub for the device's voice. The speakers, sounds, rooms and talk
are those that training and tuning never heard.
"""

import re
from functools import partial

import numpy as np
from common import OURS, dev_turns, parser, verdict
from scipy.signal import resample_poly

from turnkeeper import Keeper
from turnkeeper.features.contours import contours
from turnkeeper.units import RATE
from turnkeeper_export.synthetic.scenes import BODILY, below, scaled, shared_scenery, speech_rms
from turnkeeper_export.synthetic.short_sounds import VOICES, say
from turnkeeper_export.work import spread, workers

LEVEL = 0.04  # RMS of the person
QUESTIONS = (
    "Would you like me to add that to your shopping list?",
    "The timer is set for ten minutes, shall I start it now?",
    "It will rain this afternoon. Do you want to hear about tomorrow?",
    "I found three songs with that name, and I can play the first one.",
    "The kitchen lights are already off, but the porch light is still on.",
    "Your next train leaves at half past four from platform two.",
)


class Trial:
    """One stream. Each method is a scene, which says whether the outcome was right."""

    def __init__(self, model, scenery, seed):
        self.model, self.scenery, self.rng = model, scenery, np.random.default_rng(seed)

    def play(self, audio, commands=(), **options):
        """`commands` are each a time and a method's name."""
        audio = np.pad(audio, (0, 3 * RATE)).astype(np.float32)
        audio += 3e-4 * self.rng.standard_normal(len(audio), np.float32)
        events, done = [], 0
        with Keeper(self.model.runner(), **options) as keeper:
            for at, name in commands:
                events += keeper.feed(audio[done : (done := int(at * RATE))])
                getattr(keeper, name)()
            return events + keeper.feed(audio[done:]) + keeper.finish()

    def answered(self, *args, **options):
        return [e for e in self.play(*args, **options) if e.event == "turn_end" and e.complete]

    def sound(self, clip):
        clip = np.pad(scaled(clip[: 10 * RATE], LEVEL), RATE)
        return self.scenery.room(clip, self.rng) if self.rng.random() < 0.5 else clip

    def sound_makes_a_turn(self, clip):
        return bool(self.answered(self.sound(clip)))

    def sound_interrupts(self, clip):
        events = self.play(self.sound(clip), [(0.5, "speaking_started")], echo_cancelled=True)
        return any(event.event == "interrupt" for event in events)

    def sound_cancels(self, both):
        """It comes just after the `respond`."""
        turn, clip = both
        audio = person(turn)
        at = next(
            (e.t for e in self.play(audio) if e.event == "respond" and e.t > turn.end), turn.end
        )
        clip = clip[np.argmax(abs(clip) > 0.2 * abs(clip).max()) :][: RATE // 2]
        audio[int(at * RATE) :][: len(clip)] += scaled(clip, LEVEL)[: len(audio) - int(at * RATE)]
        return any(e.event == "cancel" and e.t > at for e in self.play(audio))

    def kept(self, turn):
        return bool(self.answered(turn.samples()))

    def word_kept(self, clip):
        return bool(self.answered(np.pad(scaled(clip, LEVEL), RATE // 2)))

    def high_voice(self, turn):
        """Played faster, until its pitch is near 450 Hz."""
        audio = person(turn)
        shape = contours(audio[: len(audio) // 2 * 2])
        pitch = 62 * 2 ** (np.median(shape.pitch[shape.periodicity > 0.7]) / 12)
        speed = round(20 * np.clip(450 / pitch, 1, 1.8))
        ends = self.answered(resample_poly(audio, 20, speed))
        return bool(ends) and ends[-1].end > turn.end * 20 / speed - 0.3

    def device(self, line):
        """It starts after a second, 6 dB louder than the person. Also gives when it ends."""
        heard = self.scenery.room(np.pad(scaled(line, 2 * LEVEL), (RATE, 4 * RATE)), self.rng)
        return heard, 1 + len(line) / RATE

    def quick_answer(self, both, silent_end=0.1):
        """A synthesiser's audio ends with a little silence."""
        turn, line = both
        audio, done = self.device(np.pad(line, (0, int(silent_end * RATE))))
        word = person(turn)[int((turn.speech[0][0] - 0.05) * RATE) :][: 3 * RATE]
        audio[int((done + 0.05) * RATE) :][: len(word)] += word
        return bool(self.answered(audio, [(0.95, "speaking_started"), (done, "speaking_done")]))

    def quickest_answer(self, both):
        return self.quick_answer(both, silent_end=0)

    def own_tail(self, line):
        audio, done = self.device(line)
        commands = [(0.95, "speaking_started"), (done - 0.8, "speaking_done")]
        return bool(self.answered(audio, commands))

    def first_frames(self, turn):
        return bool(self.answered(person(turn)[int(turn.speech[0][0] * RATE) :]))

    def voice_drops(self, turn):
        audio = person(turn)
        audio[int((turn.speech[0][0] + turn.end) / 2 * RATE) :] /= 8
        ends = self.answered(audio)
        return len(ends) == 1 and ends[0].end > turn.end - 0.3

    def nobody_over_a_television(self, _):
        talk = self.scenery.room(self.scenery.noise(12 * RATE, self.rng, "talk-radio"), self.rng)
        events = self.play(below(talk, LEVEL, 15), [(5, "listen")], mode="on_listen")
        return [event.reason for event in events if event.event == "turn_end"] == ["no_speech"]

    def somebody_over_a_television(self, turn):
        audio = self.scenery.scene("television", person(turn), turn.speech, self.rng)
        ends = self.answered(audio, [(3, "listen")], mode="on_listen")
        return bool(ends) and abs(ends[0].end - 3 - turn.end) < 1

    def stretches_missed(self, turn):
        """Of those that Silero found, and that last a third of a second."""
        ends = [e for e in self.play(turn.samples()) if e.event == "turn_end"]
        spans = [(start, end) for start, end in turn.speech if end - start > 0.33]
        missed = [not any(e.start < end and start < e.end for e in ends) for start, end in spans]
        return np.mean(missed or [0])


def person(turn):
    audio = turn.samples()
    return audio * np.float32(LEVEL / speech_rms(audio, turn.speech))


def trials(turns, scenery, split, most):
    """Each scene's label, method, inputs and target."""
    everyone = [turn for corpus in turns.values() for turn in corpus[:most]]
    words = [t for t in turns["calls"] if len((t.text or "").split()) == 1 and not t.holds][:most]
    whole = [t for c in ("coffee", "languages") for t in turns[c][:most] if not t.holds]
    lines = say(VOICES[split][0], QUESTIONS * 3) * 6
    sounds = {kind: clips for kind, clips in scenery.sounds.items() if kind != "wake_word"}
    bodily = [clip for kind in BODILY for clip in sounds.pop(kind, [])] * 4
    others = [clip for clips in sounds.values() for clip in clips][: 3 * most]
    for name, clips, limit in (("things and animals", others, 0.02), ("coughs", bodily, 0.1)):
        yield f"{name}: a complete turn", "sound_makes_a_turn", clips, {"most": limit}
        yield f"{name}: an interrupt", "sound_interrupts", clips, {"most": limit}
    pairs = list(zip(whole, bodily, strict=False))
    yield "coughs: a cancel", "sound_cancels", pairs, {"most": 0.1}
    yield "turns kept", "kept", everyone, {"least": 0.99}
    yield "turns kept, in 55 languages", "kept", turns["languages"][: 4 * most], {"least": 0.99}
    yield "one-word turns kept", "kept", words, {"least": 0.97}
    yield "wake words kept", "word_kept", scenery.sounds["wake_word"][:most], {"least": 0.97}
    yield "voices near 450 Hz whole", "high_voice", turns["learners"][:most], {"least": 0.9}
    pairs = list(zip(words, lines, strict=False))
    yield "an answer 0.1 s after speaking_done", "quick_answer", pairs, {"least": 0.9}
    yield (
        "that answer, with no silence ending the question",
        "quickest_answer",
        pairs,
        {"least": 0.9},
    )
    yield "its own last words make a turn", "own_tail", lines, {"most": 0.1}
    yield "a word in the first frames", "first_frames", words, {"least": 0.95}
    yield "the second half 18 dB softer", "voice_drops", whole, {"least": 0.9}
    yield "no_speech beside a television", "nobody_over_a_television", range(60), {"least": 0.9}
    yield "a request after listen beside it", "somebody_over_a_television", whole, {"least": 0.9}
    yield "stretches of speech missed", "stretches_missed", everyone, {"most": 0}


def _outcome(model, corpora, method, numbered):
    seed, given = numbered
    return getattr(Trial(model, shared_scenery(corpora, True), seed), method)(given)


def main():
    options = parser(__doc__)
    options.add_argument("--clips", type=int, default=100, help="of each corpus")
    options.add_argument("--models", nargs="+", default=["default", "lean"], choices=list(OURS))
    options.add_argument("--only", default="", help="a pattern for the labels")
    args = options.parse_args()
    names = ("calls", "learners", "dictation", "spelling", "coffee", "languages")
    turns, scenery = dev_turns(args.corpora, names), shared_scenery(args.corpora, True)
    with workers(args.jobs):
        for label, method, inputs, target in trials(turns, scenery, "dev", args.clips):
            for name in args.models if re.search(args.only, label) else ():
                work = partial(_outcome, OURS[name], args.corpora, method)
                share = np.mean(list(spread(work, list(enumerate(inputs)), label)))
                verdict(f"{name}, {label} (of {len(inputs)})", share, **target)


if __name__ == "__main__":
    main()
