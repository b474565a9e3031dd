"""What `expect` gains: the same turns at default settings, told what was asked and not told."""

from collections import defaultdict

import numpy as np
from common import OURS, dev_turns, parser

from turnkeeper.engine.options import Options
from turnkeeper_export.evaluation import metric, summary
from turnkeeper_export.playthrough import Playthrough
from turnkeeper_export.work import spread, workers


def outcomes(turn):
    take = Playthrough(OURS["default"].runner(), turn.samples())
    return [
        (*metric.outcome(metric.responds(events), turn), splits > 0, delay)
        for events in (take.play(Options(expect=kind)).events for kind in (None, turn.expect))
        for splits, delay in [metric.outcome(metric.turn_ends(events), turn)]
    ]


def main():
    args = parser(__doc__).parse_args()
    kinds = defaultdict(list)
    for turns in dev_turns(args.corpora, ("calls", "dictation", "spelling")).values():
        for turn in turns:
            if turn.expect:
                kinds[turn.expect].append(turn)
    lines = [["kind", "turns", "holds", "told", "cut-ins", "respond", "split", "turn_end"]]
    with workers(args.jobs):
        for kind, turns in kinds.items():
            counts = [str(len(turns)), str(sum(len(turn.holds) for turn in turns))]
            sums = np.sum(list(spread(outcomes, turns, kind)), axis=0)
            for told, (cut_ins, delay, splits, end) in zip(("no", "yes"), sums, strict=True):
                delay, end = (f"{seconds / len(turns):.2f} s" for seconds in (delay, end))
                lines.append([kind, *counts, told, f"{cut_ins:.0f}", delay, f"{splits:.0f}", end])
    print(summary.table(lines))


if __name__ == "__main__":
    main()
