"""The free reading: the likeliest text, by a narrow beam search."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from turnkeeper.words.reader.network import Tree
from turnkeeper.words.reader.tokens import END, Tokens

_BEAM, _WIDTH = 2, 1.5  # texts, and nats behind the best. Each more makes a pass a sixth dearer
_GUESSED = 3  # tokens of the draft that ride along, after one that the draft also has
_LOOP = 16  # tokens that only repeat themselves: the network has lost its place


class Text(NamedTuple):
    score: float  # log probability
    tokens: Tokens


def free_text(tree: Tree, draft: Tokens, full_stop: int, most: int) -> Text:
    """At least one token and at `most` so many. Left alone, it often skips a one-word turn.

    Stretches of the `draft` ride along, and save a quarter of the passes.
    """
    tree.grow([draft[: _GUESSED - 1]])
    beam, best = [Text(0.0, ())], None
    for _ in range(most):
        leader = beam[0].tokens
        if loop := _loop(leader):
            return best or Text(beam[0].score, leader[:-loop])
        if leader not in tree.scores:  # while it follows a guess, its rivals are not worth a pass
            tree.grow([*(text.tokens for text in beam), leader + _guess(leader, draft, full_stop)])
        longer = sorted((way for text in beam for way in _ways(tree, text)), reverse=True)
        beam = []
        for text in longer[:_BEAM]:
            if text.score < longer[0].score - _WIDTH or (best and text.score <= best.score):
                break
            if text.tokens[-1] == END:
                best = Text(text.score, text.tokens[:-1])
            elif all(text.tokens[-1] != better.tokens[-1] for better in beam):
                beam.append(text)  # one that has rejoined a better text will not catch up
        if not beam:
            break
    return best or beam[0]


def _ways(tree: Tree, text: Text) -> Iterator[Text]:
    if (scores := tree.scores.get(text.tokens)) is not None:
        first = END if text.tokens else END + 1
        likely = np.flatnonzero(scores[first:] >= scores[first:].max() - _WIDTH) + first
        for token in likely[np.argsort(-scores[likely], kind="stable")[:_BEAM]].tolist():
            yield Text(text.score + float(scores[token]), (*text.tokens, token))


def _guess(tokens: Tokens, draft: Tokens, full_stop: int) -> Tokens:
    if tokens[-1] not in draft:
        return ()
    places = (at for at, token in enumerate(draft, 1) if token == tokens[-1])
    at = min(places, key=lambda at: abs(at - len(tokens)))
    return (*draft, full_stop)[at : at + _GUESSED]


def _loop(tokens: Tokens) -> int:
    """How many of the last tokens are copies of those before them, if that has gone on too long."""
    for period in range(1, (len(tokens) - _LOOP) + 1):
        if tokens[-_LOOP:] == tokens[-_LOOP - period : -period]:
            return _LOOP
    return 0
