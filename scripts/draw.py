"""Redraw the README's timeline from the sample, and the state diagram from the table."""

import re
from collections import defaultdict
from pathlib import Path

from turnkeeper.engine.machine import TABLE
from turnkeeper.engine.playback import PLAYBACK_TABLE

DOCS = Path(__file__).parent.parent / "docs"
_INK, _GREY, _RED, _GREEN, _AMBER = "#1f2328", "#5b6470", "#c2410c", "#047857", "#a16207"


def state_diagrams() -> list[str]:
    return [_diagram(TABLE, "IDLE"), _diagram(PLAYBACK_TABLE, "QUIET")]


def _diagram(table: dict, first: str) -> str:
    arrows = defaultdict(list)
    for (state, signal), (target, acts) in table.items():
        arrows[state, target, ", ".join(act.name for act in acts)].append(signal.name)
    lines = [
        f"    {state.name} --> {target.name}: "
        + " / ".join(filter(None, [" or ".join(signals), acts])).lower()
        for (state, target, acts), signals in arrows.items()
    ]
    return "\n".join(["```mermaid", "stateDiagram-v2", f"    [*] --> {first}", *lines, "```"])


def timeline(path: Path) -> None:
    import numpy as np
    from matplotlib.figure import Figure

    from turnkeeper import Keeper
    from turnkeeper.audio.files import read
    from turnkeeper.cli.timeline import TIMER_SECONDS
    from turnkeeper.models.bundle import DATA
    from turnkeeper.units import RATE

    audio, pauses = read(DATA / "sample.flac"), []
    with Keeper() as keeper:
        keeper.engine.observe(pauses.append)
        events = keeper.feed(audio)
    first_end = next(event for event in events if event.event == "turn_end")
    pauses = [pause for pause in pauses if pause.turn == 1]
    stop = first_end.t + 1.2
    figure = Figure((9, 2.5), layout="constrained")
    axes = figure.subplots()
    peaks = abs(audio[: int(stop * 200) * RATE // 200]).reshape(-1, RATE // 200).max(axis=1)
    peaks *= 0.55 / peaks.max()
    axes.fill_between(np.arange(len(peaks)) / 200, 2 - peaks, 2 + peaks, color=_GREY, linewidth=0.4)

    def mark(t: float, row: int, text: str, colour: str, side: int = 1) -> None:
        axes.plot(t, row, "o", color=colour)
        align = {"ha": "left" if side > 0 else "right", "va": "center"}
        axes.text(t + 0.05 * side, row, text, color=colour, **align)

    for pause in pauses:
        if not pause.resumed:
            mark(pause.began + TIMER_SECONDS, 1, "ends", _GREY)
        elif pause.resumed - pause.began > TIMER_SECONDS:
            mark(pause.began + TIMER_SECONDS, 1, "cuts in", _RED)
            axes.text(first_end.start, 2.7, '"Remind me to call my...', color=_INK, style="italic")
            axes.text(pause.resumed, 2.7, 'mother tomorrow morning."', color=_INK, style="italic")
    styles = {"backchannel": (_GREY, 1), "respond": (_AMBER, -1), "turn_end": (_GREEN, 1)}
    for event in events:
        if event.turn == 1 and event.event in styles:
            mark(event.t, 0, event.event, *styles[event.event])
    axes.set_yticks([0, 1, 2], ["turnkeeper", f"{TIMER_SECONDS} s timer", "person"])
    axes.set(xlim=(0.3, stop), ylim=(-0.5, 3.1), xlabel="seconds")
    axes.tick_params(left=False)
    axes.spines[["top", "right", "left"]].set_visible(False)
    figure.savefig(path, dpi=110)


if __name__ == "__main__":
    page = DOCS / "architecture.md"
    diagrams = iter(state_diagrams())
    page.write_text(re.sub(r"(?s)```mermaid.*?```", lambda _: next(diagrams), page.read_text()))
    timeline(DOCS / "timeline.png")
