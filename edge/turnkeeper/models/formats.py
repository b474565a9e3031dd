"""Brings a bundle of an earlier format up to today's, in memory. The stored file stays as it is."""

from collections.abc import Mapping
from typing import Any

FORMAT = 2
# Nobody could train these, so an earlier bundle takes today's from the shipped `lean`, with the
# numbers that go with them. Its own encoder, pause models and wait curves stay.
BORROWED = ("models/voice.onnx", "models/sentence.onnx", "models/sentence-words.txt")


def upgraded(manifest: Mapping[str, Any], lender: Mapping[str, Any]) -> dict[str, Any]:
    """Format 1 left the voice thresholds and the context's rules in the code."""
    thresholds = {**manifest["thresholds"], "rules": lender["thresholds"]["rules"]}
    credits = list(dict.fromkeys([*manifest.get("credits", ()), *lender["credits"]]))
    new = {"format": FORMAT, "thresholds": thresholds, "voice": lender["voice"], "credits": credits}
    return {**manifest, **new}
