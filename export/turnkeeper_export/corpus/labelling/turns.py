"""Stretches of speech become turns, by what the speaker did and never by what the engine decided.

A pause is evidence only while the person was free to go on. Once the device speaks, or the engine
forces an end, their silence may be politeness. If we took it for a true end, each cut-in would
teach the next model to cut in sooner.
"""

from dataclasses import dataclass
from itertools import pairwise

from turnkeeper_export.corpus.labelling.notes import Notes
from turnkeeper_export.corpus.turns import Span

GAP_SECONDS = 2.0  # of silence part two turns; no hold in the public corpora is longer
PROOF_SECONDS = 1.0  # of undisturbed silence show an end; 19 in 20 holds are over by then
_LONGEST_SECONDS = 60.0  # a longer turn is cut at its longest hold, as the engine would cut it
_SHORTEST_SECONDS = 0.09  # of what is left of a stretch beside the device's own speech
_WAKE_SECONDS = 0.5  # speech that ends this close before a `listen` is its wake word


@dataclass(frozen=True)
class Found:
    speech: list[Span]
    room: Span  # the audio around it that holds no other turn and nothing of the device's
    open_end: bool
    cut_ins: int = 0  # times that the engine ended this turn and the person went on
    expect: str | None = None


def in_audio(speech: list[Span], length: float, gap: float) -> list[Found]:
    """A plain recording. Whoever stopped it had finished, unless they were still speaking."""
    return _between(speech, (0.0, length), gap, proof=0.001)


def in_take(speech: list[Span], length: float, gap: float, notes: Notes) -> list[Found]:
    """A board's recording. Speech that the engine never took for a turn is left out."""
    wake_words = [(_wake_word_start(speech, at), at) for at in notes.listens]
    breaks = sorted([*notes.spoken, *wake_words, *((t, t) for t in notes.forced)])
    found, since = [], 0.0
    for start, end in [*breaks, (length, length)]:
        room = since, min(start, length)
        clipped = [(max(a, room[0]), min(b, room[1])) for a, b in speech]
        inside = [(a, b) for a, b in clipped if b - a >= _SHORTEST_SECONDS]
        found += _between(inside, room, gap, PROOF_SECONDS)
        since = max(since, end)
    return [
        _with_notes(turn, notes)
        for turn in found
        if any(a < turn.speech[-1][1] and turn.speech[0][0] < b for a, b in notes.turns)
    ]


def _wake_word_start(speech: list[Span], at: float) -> float:
    return min((a for a, b in speech if a < at < b + _WAKE_SECONDS), default=at)


def _with_notes(turn: Found, notes: Notes) -> Found:
    start, end = turn.speech[0][0], turn.speech[-1][1]
    expect = next((kind for t, kind in notes.expected if t > start), None)
    cut_ins = sum(start < t < end for t in notes.ends)
    return Found(turn.speech, turn.room, turn.open_end, cut_ins, expect)


def _between(speech: list[Span], room: Span, gap: float, proof: float) -> list[Found]:
    groups: list[list[Span]] = []
    for stretch in speech:
        if not groups or stretch[0] - groups[-1][-1][1] >= gap:
            groups.append([])
        groups[-1].append(stretch)
    found = []
    for index, group in enumerate(groups):
        last = index == len(groups) - 1
        after = room[1] if last else groups[index + 1][0][0]
        before = groups[index - 1][-1][1] if index else room[0]
        open_end = last and after - group[-1][1] < proof
        found += _split(Found(group, (before, after), open_end))
    return found


def _split(turn: Found) -> list[Found]:
    done, waiting = [], [turn]
    while waiting:
        turn = waiting.pop()
        speech = turn.speech
        if speech[-1][1] - speech[0][0] <= _LONGEST_SECONDS:
            done.append(turn)
        elif len(speech) > 1:  # a minute with no pause at all is no person, and is dropped
            holds = [after[0] - before[1] for before, after in pairwise(speech)]
            middle = len(holds) / 2
            cut = 1 + max(range(len(holds)), key=lambda i: (holds[i], -abs(i - middle)))
            waiting.append(Found(speech[cut:], (speech[cut - 1][1], turn.room[1]), turn.open_end))
            waiting.append(Found(speech[:cut], (turn.room[0], speech[cut][0]), True))
    return done
