"""What `evaluate` found: as data for programs, and as tables for the terminal and the report."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from turnkeeper_export.evaluation import summary
from turnkeeper_export.evaluation.measure import COMMON_TIMER_COLUMN, DEFAULT_COLUMN, Measured
from turnkeeper_export.evaluation.metric import DELAYS, Sweep
from turnkeeper_export.evaluation.timer import COMMON_WAIT
from turnkeeper_export.synthetic.scenes import SCENES

TIMER = "silence timer"
Results = Mapping[str, Mapping[str, Measured]]  # by bundle, then by corpus
Tables = dict[str, list[list[str]]]  # by title; the first line of each is its heading


def of(results: Results) -> dict[str, Any]:
    def sweeps(name: str, kind: str) -> dict[str, Sweep]:
        return {corpus: getattr(result, kind) for corpus, result in results[name].items()}

    first, *others = results
    timers = sweeps(first, "timer")
    figures: dict[str, Any] = {
        "turns": {corpus: len(sweep.turns) for corpus, sweep in timers.items()},
        "holds": {corpus: int(sweep.holds.sum()) for corpus, sweep in timers.items()},
    }
    timed = {TIMER: summary.cut_ins(timers)}
    for kind in ("respond", "turn_end"):
        figures[kind] = {name: summary.cut_ins(sweeps(name, kind)) for name in results} | timed
    figures["change"] = {
        name: change(list(sweeps(first, "respond").values()), [*sweeps(name, "respond").values()])
        for name in others
    }
    figures["turn_end_by_default"] = {
        name: summary.at_setting(sweeps(name, "turn_end"), DEFAULT_COLUMN) for name in results
    } | {f"{COMMON_WAIT} s {TIMER}": summary.at_setting(timers, COMMON_TIMER_COLUMN)}
    figures["backchannels"] = {}
    for name, measured in results.items():
        count, on_ends = np.sum([result.backchannels() for result in measured.values()], axis=0)
        figures["backchannels"][name] = {"count": int(count), "on_true_ends": int(on_ends)}
    return figures


def change(before: Sequence[Sweep], after: Sequence[Sweep]) -> dict[str, dict[str, float] | None]:
    """The difference in cut-ins per hold at each delay, over equal corpora. Both sides are
    resampled alike, so its interval is tighter than either side's own."""
    pairs = [(old, new) for old, new in zip(before, after, strict=True) if old.holds.any()]
    if not pairs:
        return dict.fromkeys(map(str, DELAYS))
    values = np.mean([new.at_delays() - old.at_delays() for old, new in pairs], axis=0)
    samples = np.mean([new.resampled() - old.resampled() for old, new in pairs], axis=0)
    with warnings.catch_warnings(action="ignore"):  # of a delay that is never reached
        table = np.vstack([values, np.nanpercentile(samples, [2.5, 97.5], axis=0)]).round(4)
    return {
        str(delay): dict(zip(("value", "low", "high"), column.tolist(), strict=True))
        if np.isfinite(column).all()
        else None
        for delay, column in zip(DELAYS, table.T, strict=True)
    }


def as_tables(figures: Mapping[str, Any]) -> Tables:
    """A table with nothing to say is left out."""
    tables = {
        f"Cut-ins per hold by {kind}, at a mean delay (95% interval)": summary.cut_in_lines(
            figures[kind]
        )
        for kind in ("respond", "turn_end")
    }
    tables[f"Cut-ins by respond against {next(iter(figures['respond']))}, in points"] = [
        ["system", *(f"at {delay} s" for delay in DELAYS)],
        *([name, *map(_points, row.values())] for name, row in figures["change"].items()),
    ]
    tables["At default settings"] = [
        ["system", "turns split", "delay to turn_end", "backchannels", "of them on true ends"],
        *(
            [
                name,
                f"{row['cut_turns']:.1%}",
                f"{row['delay']:.2f} s",
                *map(str, figures["backchannels"].get(name, {0: "-", 1: "-"}).values()),
            ]
            for name, row in figures["turn_end_by_default"].items()
        ),
    ]
    tables["Turns that end after the speech and within 2 s, in a home"] = [
        ["system", *SCENES],
        *(
            [name, *(f"{shares[scene]:.1%}" for scene in SCENES)]
            for name, shares in figures["scenes"].items()
        ),
    ]
    return {title: lines for title, lines in tables.items() if len(lines) > 1}


def as_text(tables: Tables) -> str:
    return "\n\n".join(f"{title}\n{summary.table(lines)}" for title, lines in tables.items())


def _points(figure: Mapping[str, float] | None) -> str:
    if figure is None:
        return "-"
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(*(100 * value for value in figure.values()))
