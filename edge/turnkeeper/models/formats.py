"""Brings a bundle of an earlier format up to today's, in memory. The stored file stays as it is."""

from collections.abc import Mapping
from typing import Any

FORMAT = 2
# What format 1 lacks, and takes from the shipped `lean`.
BORROWED = ("models/overlap.onnx",)
# Format 1 left these numbers in the code. They fit the scale of its models.
_VOICE_1 = {"start": 0.0, "stop": -0.6, "sure": 3.2, "soon": 0.0, "background": -3.0}
_RULES_1 = {
    "parses": {
        "unfinished": {"evidence": -4.0, "listening": 1.7},
        "extendable": {"evidence": 1.5},
        "finished": {"evidence": 3.0},
    },
    "kinds": {
        "yes_no": {"evidence": 0.5},
        "number": {"evidence": -1.5, "listening": 1.4},
        "spelling": {"evidence": -1.0, "listening": 1.4},
        "address": {"evidence": -1.5, "listening": 1.4},
        "place": {"evidence": 0.8},
        "time": {"evidence": 0.8},
    },
    "one_word": {"filler": -1.0, "answer": 6.0, "other": 4.5},
    "leading_on": -0.8,
    "slot_awaited": -1.0,
    "slot_given": 1.5,
    "number_given": 1.0,
    "cut_in": -0.5,
    "per_hold_second": -0.6,
    "stirring": -2.0,
    "backchannel": -2.0,
}


def upgraded(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1's manifest as format 2's."""
    thresholds = {**manifest["thresholds"], "rules": _RULES_1}
    return {**manifest, "format": FORMAT, "thresholds": thresholds, "voice": _VOICE_1}
