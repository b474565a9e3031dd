"""A test on a feature, in words and in the units that people think in."""

import math
import re

_FLAGS = {  # when true, and when false
    "parse_unfinished": ("the sentence is unfinished", "the sentence is not plainly unfinished"),
    "parse_extendable": ("the sentence is whole but may go on", "it is no sentence that may go on"),
    "parse_finished": ("the sentence is complete", "the sentence is not known to be complete"),
    "slots_changed": ("the slots have just changed", "the slots are as they were"),
    "parse_changed": ("the parse has just changed", "the parse is as it was"),
}
_COUNTS = {
    "words": "words so far",
    "new_words": "words since the last pause",
    "slots": "filled slots",
    "holds": "holds so far",
}
_LOG_SECONDS = {"turn_seconds": "speech so far", "stretch_seconds": "speech since the last gap"}
_MEASURES = {
    "last_gap": ("the last gap", " s"),
    "mean_hold": ("the mean hold", " s"),
    "longest_hold": ("the longest hold", " s"),
    "since_voicing": ("time since the voice had a pitch", " s"),
    "final_voicing": ("the last pitched sound", " s"),
    "pitch_end": ("final pitch against the turn's mean", " semitones"),
    "pitch_above_floor": ("final pitch above the lowest", " semitones"),
    "pitch_slope_short": ("pitch rise at the very end", " semitones"),
    "pitch_slope_long": ("pitch rise over the last syllables", " semitones"),
    "pitch_wobble": ("pitch range at the end", " semitones"),
    "pitch_deviation": ("pitch spread", " semitones"),
    "pitch_end_delta": ("final pitch against the last pause's", " semitones"),
    "power_deviation": ("loudness spread", " dB"),
    "power_peak_at": ("where in the turn it was loudest", ""),
    "stretch_power": ("loudness since the last gap", " dB"),
    "stretch_power_delta": ("loudness against the stretch before", " dB"),
    "ending_likelihood": ("log10 chance that a sentence ends so", ""),
    "sentence_odds": ("log odds that these words are a finished sentence", ""),
    "word_stability": ("steadiness of the recognised words", ""),
}
_CONTOURS = {
    "power": ("loudness", " dB"),
    "periodicity": ("voicing", ""),
    "tilt": ("spectral tilt", " dB"),
    "flux": ("spectral change", " dB"),
}


def condition(name: str, low: float, high: float) -> str:
    """`low < feature <= high`, where one bound may be infinite."""
    if flag := _flag(name):
        return flag[math.isinf(low)]
    if name in _COUNTS:
        least, most = (n if math.isinf(n) else math.floor(n) for n in (low + 1, high))
        count = _range(least, most, "at least") if least != most else f"{least}"
        return f"{_COUNTS[name]}: {count}"
    if name in _LOG_SECONDS:
        low, high = (n if math.isinf(n) else math.exp(n) - 0.1 for n in (low, high))
        return f"{_LOG_SECONDS[name]}: {_range(low, high)} s"
    title, unit = _MEASURES.get(name, (name.replace("encoder_", "encoder component "), ""))
    if (span := re.fullmatch(r"(\w+)_(\d+)_(\d+)", name)) and span[1] in _CONTOURS:
        title, unit = _CONTOURS[span[1]]
        title += f" {span[2]}-{span[3]} ms before the pause"
    return f"{title}: {_range(low, high)}{unit}"


def _flag(name: str) -> tuple[str, str] | None:
    if name.startswith("last_is_"):
        kind = name.removeprefix("last_is_")
        return f"the last word's class is {kind}", f"the last word's class is not {kind}"
    if name.startswith("has_"):
        kind = name.removeprefix("has_")
        return f"a recent word's class is {kind}", f"no recent word's class is {kind}"
    return _FLAGS.get(name)


def _range(low: float, high: float, above: str = "over") -> str:
    if math.isinf(low):
        return f"at most {high:.3g}"
    return f"{above} {low:.3g}" if math.isinf(high) else f"{low:.3g} to {high:.3g}"
