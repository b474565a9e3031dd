"""The report of `evaluate`: one HTML file that holds its own pictures and sound."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2
import numpy as np
import soundfile
from matplotlib.figure import Figure

from turnkeeper import durable
from turnkeeper.keeper import Keeper
from turnkeeper.units import RATE
from turnkeeper_export.corpus.turns import CorpusTurn
from turnkeeper_export.evaluation.measure import DEFAULT_COLUMN, Measured
from turnkeeper_export.evaluation.metric import EARLY_SECONDS, responds
from turnkeeper_export.evaluation.reports import pictures
from turnkeeper_export.evaluation.reports.figures import TIMER, Results, Tables
from turnkeeper_export.evaluation.reports.reasons import Reason, follow
from turnkeeper_export.work import ModelName

_WORST = 5  # of each kind of mistake
_LATE_SECONDS = 0.8  # a wait that people notice
_SHOWN_SECONDS = 20  # of a long turn, around its mistake


@dataclass(frozen=True)
class Mistake:
    turn: CorpusTurn
    what: str
    picture: str
    audio: str
    reasons: list[Reason]


def write(
    path: Path,
    results: Results,
    tables: Tables,
    notes: Sequence[str],
    model: ModelName,
    expect: bool,
) -> None:
    """The mistakes shown are those of `model`, at the default eagerness."""
    measured = results[model.source]
    curves = {
        corpus: {TIMER: result.timer} | {name: results[name][corpus].respond for name in results}
        for corpus, result in measured.items()
        if result.respond.holds.any()
    }
    mistakes = {
        title: [_shown(model, expect, *found[1:]) for found in worst]
        for title, worst in _worst(list(measured.values())).items()
    }
    template = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    page = jinja2.Template(template, autoescape=True, undefined=jinja2.StrictUndefined).render(
        models=list(results),
        corpora={corpus: len(result.events) for corpus, result in measured.items()},
        blamed=model.source,
        curves=curves and _image(pictures.trade_off(curves)),
        tables=tables,
        notes=notes,
        mistakes=mistakes,
    )
    durable.write(path, page.encode(errors="replace"), 0o600)  # it holds people's voices


Found = tuple[float, CorpusTurn, float, str]  # how bad, where, when, and in words


def _worst(results: Sequence[Measured]) -> dict[str, list[Found]]:
    """A cut-in is worse the more was left to say, and worst when it ended the turn."""
    early: list[Found] = []
    late: list[Found] = []
    for result in results:
        delays = result.respond.delays[:, DEFAULT_COLUMN]
        for turn, events, delay in zip(result.respond.turns, result.events, delays, strict=True):
            cut_ins = [
                (stood, turn.end - t)
                for t, stood in responds(events)
                if t < turn.end - EARLY_SECONDS
            ]
            if cut_ins:
                stood, left = max(cut_ins)
                what = "Ended the turn" if stood else "Began to answer, and cancelled,"
                early.append(
                    (left + 1000 * stood, turn, turn.end - left, f"{what} {left:.1f} s early")
                )
            if np.isfinite(delay) and delay > _LATE_SECONDS:
                late.append((delay, turn, turn.end, f"Kept them waiting {delay:.1f} s"))
    kinds = {"Cut in": early, "Waited too long": late}
    return {title: sorted(found, key=lambda f: -f[0])[:_WORST] for title, found in kinds.items()}


def _shown(model: ModelName, expect: bool, turn: CorpusTurn, at: float, what: str) -> Mistake:
    audio = turn.samples()
    with Keeper(model.runner(), expect=turn.expect if expect else None) as keeper:
        trace = follow(keeper, [audio])
    start = max(min(at - _SHOWN_SECONDS / 2, len(audio) / RATE - _SHOWN_SECONDS), 0)
    audio = audio[round(start * RATE) :][: _SHOWN_SECONDS * RATE]
    sound = io.BytesIO()
    soundfile.write(sound, audio.clip(-1, 1), RATE, format="MP3")
    picture = _image(pictures.recording(audio, start, trace, turn.speech, captions=False))
    reasons = [reason for reason in trace.reasons if 0 <= reason.began - start < _SHOWN_SECONDS]
    return Mistake(turn, what, picture, _embedded("audio/mpeg", sound), reasons)


def _image(figure: Figure) -> str:
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=130)
    return _embedded("image/png", content)


def _embedded(kind: str, content: io.BytesIO) -> str:
    return f"data:{kind};base64,{base64.b64encode(content.getvalue()).decode()}"
