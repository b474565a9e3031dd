"""Cut-ins against delay: Smart Turn, a silence timer and both bundles, on the same audio."""

from pathlib import Path

import numpy as np
import peer
from common import OURS, dev_turns, parser, verdict

from turnkeeper_export.evaluation import summary
from turnkeeper_export.evaluation.measure import COMMON_TIMER_COLUMN, DEFAULT_COLUMN, measure
from turnkeeper_export.evaluation.metric import DELAYS, Sweep
from turnkeeper_export.evaluation.reports.pictures import trade_off
from turnkeeper_export.work import spread, workers

PEER, TIMER = "Smart Turn v3.2", "silence timer"
SHARE_OF_PEER = {"default": (0.42, 0.5), "default --no-words": (0.6, 0.6)}
IN_OTHER_LANGUAGES = dict.fromkeys(SHARE_OF_PEER, (0.55, 0.8))


def main():
    options = parser(__doc__)
    options.add_argument("--plot", type=Path, default=Path("cut-ins.svg"))
    args = options.parse_args()
    corpora = dev_turns(args.corpora)
    sweeps, ours = _measured(corpora, args.jobs)
    _against_peer(sweeps, SHARE_OF_PEER)
    _at_default_settings(ours, sweeps[TIMER])
    _eagerness(sweeps)
    drawn = (TIMER, PEER, "lean", "default")
    trade_off({c: {name: sweeps[name][c] for name in drawn} for c in corpora}).savefig(args.plot)
    (turns,) = dev_turns(args.corpora, ["languages"]).values()
    others = {"languages": [turn for turn in turns if not turn.id.startswith("en_")]}
    _against_peer(_measured(others, args.jobs)[0], IN_OTHER_LANGUAGES)


def _measured(corpora, jobs):
    sweeps = {TIMER: {}, PEER: {}}
    with workers(jobs):
        for corpus, turns in corpora.items():
            outcomes = zip(*spread(peer.outcomes, turns, corpus), strict=True)
            sweeps[PEER][corpus], sweeps[TIMER][corpus] = (Sweep.of(turns, o) for o in outcomes)
        ours = {
            name: {corpus: measure(model, turns) for corpus, turns in corpora.items()}
            for name, model in OURS.items()
        }
    sweeps |= {name: _part(measured, "respond") for name, measured in ours.items()}
    sweeps["timer on our voice activity"] = _part(ours["lean"], "timer")
    figures = {name: summary.cut_ins(of_corpora) for name, of_corpora in sweeps.items()}
    print(summary.cut_in_table(figures), end="\n\n")
    return sweeps, ours


def _part(measured, kind):
    return {corpus: getattr(result, kind) for corpus, result in measured.items()}


def _against_peer(sweeps, targets):
    def at_delays(name):
        return np.array([sweep.at_delays() for sweep in sweeps[name].values()])

    def resampled(name):
        return np.mean([sweep.resampled() for sweep in sweeps[name].values()], axis=0)

    for name, limits in targets.items():
        shares = at_delays(name).mean(0) / at_delays(PEER).mean(0)
        bounds = np.nanpercentile(resampled(name) / resampled(PEER), [2.5, 97.5], axis=0)
        for delay, share, (low, high), most in zip(DELAYS, shares, bounds.T, limits, strict=True):
            verdict(f"{name} at {delay} s, over Smart Turn ({low:.2f}-{high:.2f})", share, most)
        verdict(f"{name}, its worst corpus", (at_delays(name) / at_delays(PEER)).max(), 1)


def _at_default_settings(ours, timers):
    timer = summary.at_setting(timers, COMMON_TIMER_COLUMN)
    print(f"\nturn_end. A 0.7 s timer splits {timer['cut_turns']:.1%} after {timer['delay']} s")
    for name, measured in ours.items():
        ends = summary.at_setting(_part(measured, "turn_end"), DEFAULT_COLUMN)
        answers = summary.at_setting(_part(measured, "respond"), DEFAULT_COLUMN)
        print(f"{name}: {ends['cut_turns']:.1%} after {ends['delay']} s; respond {answers}")
        said, on_ends = np.sum([result.backchannels() for result in measured.values()], axis=0)
        verdict(f"of {said} backchannels, on true ends", on_ends / max(said, 1), 0.05)
        if name in SHARE_OF_PEER:
            verdict("split turns, over the timer's", ends["cut_turns"] / timer["cut_turns"], 1 / 3)
            verdict("delay, over the timer's", ends["delay"] / timer["delay"], 1)


def _eagerness(sweeps):
    delays = np.array([sweep.points()[0] for name in OURS for sweep in sweeps[name].values()])
    print()
    verdict("the slowest mean delay at eagerness 1, in seconds", delays[:, -1].max(), 0.25)
    verdict("the fastest mean delay at eagerness 0, in seconds", delays[:, 0].min(), least=0.8)


if __name__ == "__main__":
    main()
