"""Figures: one recording with its decisions, and cut-ins against delay."""

import textwrap
from collections.abc import Mapping, Sequence
from itertools import chain, groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import PercentFormatter

from turnkeeper.events import Event, Partial
from turnkeeper.units import RATE, Samples
from turnkeeper_export.corpus.turns import Span
from turnkeeper_export.evaluation.metric import DELAYS, Sweep, frontier
from turnkeeper_export.evaluation.reports.reasons import Reason, Trace

_COLUMNS = 1500  # of the waveform's outline
_WIDTH = 10  # inches
_LETTERS = 140  # that fit across it
_GREY, _BLUE, _AMBER, _RED, _GREEN = "#5b6470", "#0072b2", "#e69f00", "#d55e00", "#009e73"
_EVENTS = {  # each has a row of its own, so that none hides another
    "speech_start": (">", _GREY),
    "backchannel": ("d", _BLUE),
    "respond": ("o", _AMBER),
    "cancel": ("X", _RED),
    "turn_end": ("s", _GREEN),
}
_SYSTEMS = (_GREY, _AMBER, _GREEN, _BLUE, _RED, "#cc79a7", "#56b4e9")  # the timer comes first
_PANELS = 3  # in a row
_NAME_LENGTH = 32  # characters, in a legend or a title
_MOST_REASONS = 30  # under one picture


def recording(
    audio: Samples, start: float, trace: Trace, speech: Sequence[Span] = (), captions: bool = True
) -> Figure:
    """`audio` begins `start` seconds into the recording. `speech` is shaded, if it is known."""
    stop = start + len(audio) / RATE
    reasons = [reason for reason in trace.reasons if start <= reason.began < stop]
    events = [event for event in trace.events if start <= event.t <= stop]
    lines = _captions(reasons) if captions else []
    heights = [1.1, 0.6, 1.1, 1.0, 0.17 * len(lines) + 0.01]
    figure = Figure((_WIDTH, sum(heights) + 0.6), layout="constrained")
    *panels, below = figure.subplots(len(heights), height_ratios=heights)
    sound, words, scores, emitted = panels
    for panel in panels:
        panel.set_xlim(start, stop)
        panel.spines[["top", "right"]].set_visible(False)
        panel.tick_params(labelsize=8, labelbottom=panel is emitted)
        for span in speech:
            panel.axvspan(*span, color=_BLUE, alpha=0.08, linewidth=0)
    _waveform(sound, audio, start)
    _words(words, events)
    _scores(scores, reasons)
    for row, (name, (marker, colour)) in enumerate(_EVENTS.items()):
        times = [event.t for event in events if event.event == name]
        emitted.plot(times, [row] * len(times), marker, color=colour)
    emitted.set_yticks(range(len(_EVENTS)), _EVENTS)
    emitted.set_ylim(len(_EVENTS) - 0.5, -0.5)
    emitted.set_xlabel("seconds", fontsize=8)
    below.axis("off")
    below.text(0, 1, "\n".join(lines), va="top", fontsize=8, parse_math=False, in_layout=False)
    return figure


def trade_off(corpora: Mapping[str, Mapping[str, Sweep]]) -> Figure:
    """A panel for each corpus, with a curve for each system. The bars are 95% intervals over
    speakers, at the two delays that are reported."""
    columns = min(len(corpora), _PANELS)
    rows = -(-len(corpora) // columns)
    figure = Figure((0.6 + 3.4 * max(columns, 1.6), 0.5 + 3 * rows), layout="constrained")
    for place, (corpus, sweeps) in enumerate(corpora.items()):
        axes = figure.add_subplot(rows, columns, place + 1)
        lines = [_curve(axes, sweep, number) for number, sweep in enumerate(sweeps.values())]
        axes.set(xlim=(0, 1.2), ylim=(0, 1), xlabel="mean delay (s)")
        axes.set_ylabel("" if place % columns else "cut-ins per hold")
        axes.set_title(_literal(corpus))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    names = [_literal(name) for name in sweeps]
    figure.legend(lines, names, loc="outside lower center", ncols=columns + 1, frameon=False)
    return figure


def _curve(axes: Axes, sweep: Sweep, number: int) -> Line2D:
    colour = _SYSTEMS[number % len(_SYSTEMS)]
    for delay, samples in zip(DELAYS, sweep.resampled().T, strict=True):
        if np.isfinite(samples).any():
            low, high = np.nanpercentile(samples, [2.5, 97.5])
            axes.vlines(delay + 0.008 * (number - 1), low, high, color=colour, alpha=0.5)
    return axes.plot(*frontier(*sweep.points()), color=colour)[0]


def _literal(name: str) -> str:
    """A user's name for something, which matplotlib must not read as mathematics."""
    return name[-_NAME_LENGTH:].replace("$", r"\$")


def _waveform(panel: Axes, audio: Samples, start: float) -> None:
    edges = np.unique(np.linspace(0, len(audio), _COLUMNS, endpoint=False).astype(int))
    low, high = np.minimum.reduceat(audio, edges), np.maximum.reduceat(audio, edges)
    panel.fill_between(start + edges / RATE, low, high, color=_GREY, linewidth=0.4)
    panel.set_yticks([panel.get_ylim()[0] / 2 + panel.get_ylim()[1] / 2], ["audio"])


def _words(panel: Axes, events: Sequence[Event]) -> None:
    """Each word of a turn's last reading, where the recogniser first had a word in its place."""
    turns: dict[int, list[tuple[str, float]]] = {}
    for event in events:
        if isinstance(event, Partial):
            before = dict(enumerate(turns.get(event.turn, [])))
            turns[event.turn] = [
                (word, before.get(index, (word, event.t))[1])
                for index, word in enumerate(event.text.split())
            ]
    left, right = panel.get_xlim()
    row, before_t = 0, -np.inf
    for t, together in groupby(chain(*turns.values()), key=lambda pair: pair[1]):
        phrase = " ".join(word for word, _ in together)
        crowded = t - before_t < (len(phrase) + 1) * (right - left) / _LETTERS
        row, before_t = (row + 1) % 3 if crowded else 0, t
        panel.text(t, row, phrase, size=8, ha="right", va="center", clip_on=True, parse_math=False)
    panel.set_yticks([1], ["words"])
    panel.set_ylim(2.7, -0.7)


def _scores(panel: Axes, reasons: Sequence[Reason]) -> None:
    """A dot for each pause, a thick line to its action threshold, and a thin one to its end."""
    for number, reason in enumerate(reasons, 1):
        at, belief, waits = reason.began, reason.belief, reason.decision.waits
        panel.hlines(belief, at, at + waits.listening, _GREEN, linewidth=1)
        panel.hlines(belief, at, at + waits.action, _AMBER, linewidth=3)
        panel.plot(at, belief, "o", color=_BLUE, markersize=5)
        panel.annotate(
            str(number), (at, belief), (-5, -3), textcoords="offset points", ha="right", size=8
        )
    panel.set_yticks([0, 0.5, 1], ["going on", "50%", "finished"])
    panel.set_ylim(-0.12, 1.12)
    panel.grid(axis="y", alpha=0.25)


def _captions(reasons: Sequence[Reason]) -> list[str]:
    lines = ["Each dot is a pause. Amber is its wait before respond, and green before turn_end."]
    for number, reason in enumerate(reasons[:_MOST_REASONS], 1):
        text = f"{number}. {reason.scores}: {reason.plan}. Then {reason.outcome}."
        lines += textwrap.wrap(text, 150, subsequent_indent="    ")
    return lines
