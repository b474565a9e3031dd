"""Zhao's comparison (§7.1-7.3): one threshold from a tree, against two, and against our default.

The tree is the lean bundle's. Its wait is scaled so that the one-threshold system has the paper's
mean delay, 853 ms. The fragment ratio is the share of utterances that are pieces of a split turn.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from common import OURS, dev_turns, parser

from turnkeeper.engine.options import Options
from turnkeeper.events import TurnEnd
from turnkeeper.models.thresholds import Rules, Waits
from turnkeeper_export.evaluation import metric
from turnkeeper_export.playthrough import Playthrough
from turnkeeper_export.work import spread, workers

PAPERS_DELAY, ACTION_SHARE, LISTENING = 0.853, 0.6, 1.2
SCALES = np.arange(0.4, 1.01, 0.05)  # seconds: the wait of a leaf that holds only ends


@dataclass(frozen=True)
class TreeWaits:
    """Stands in for a bundle's thresholds. The evidence is the leaf's share of ends."""

    scale: float
    two: bool
    timer_evidence = 0.5
    rules = Rules()  # none: the tree alone decides

    def waits(self, evidence, eagerness):
        wait = min(self.scale * (3 - 2 * np.clip(evidence, 0, 1)), 1.8)
        return Waits(ACTION_SHARE * wait, LISTENING) if self.two else Waits(wait, wait)


def tree_alone(stages):
    def score(row):
        both = stages.score(row)
        return both and replace(both, evidence=both.tree)

    return replace(stages, score=score)


def outcome(events, turn):
    """Pieces, all utterances, and the delays of `respond` and `turn_end`."""
    count = sum(isinstance(event, TurnEnd) for event in events)
    answers = metric.responds(events), metric.turn_ends(events)
    return count * (count > 1), count, *(metric.outcome(each, turn)[1] for each in answers)


def with_tree(turn):
    take = Playthrough(OURS["lean"].runner(), turn.samples())
    play = partial(take.play, Options(eagerness=1), adapt=tree_alone)  # 1: no waiting for a breath
    return [
        [outcome(play(TreeWaits(scale, two)).events, turn) for scale in SCALES]
        for two in (False, True)
    ]


def with_default(turn):
    take = Playthrough(OURS["default"].runner(), turn.samples())
    return [outcome(take.play(Options(eagerness)).events, turn) for eagerness in (0.5, 0.25)]


def figures(work, corpora):
    """The fragment ratio and the mean delays, over equal corpora."""
    means = [np.mean(list(spread(work, turns, name)), axis=0) for name, turns in corpora.items()]
    return np.mean([np.concatenate([m[..., :1] / m[..., 1:2], m[..., 2:]], -1) for m in means], 0)


def main():
    args = parser(__doc__).parse_args()
    corpora = dev_turns(args.corpora, most=300)
    with workers(args.jobs):
        (one, two), default = figures(with_tree, corpora), figures(with_default, corpora)
    scale = np.argmin(abs(one[:, 1] - PAPERS_DELAY))
    rows = {"one threshold": one[scale], "two thresholds": two[scale], "default": default[0]}
    for name, (fragments, respond, end) in (rows | {"at eagerness 0.25": default[1]}).items():
        print(f"{name:<18} fragments {fragments:5.1%}  respond {respond:.3f} s  end {end:.3f} s")


if __name__ == "__main__":
    main()
