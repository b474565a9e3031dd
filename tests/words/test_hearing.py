"""Synthesised speech through the real recogniser."""

import json
import subprocess
import sys
from functools import cache

import numpy as np
import pytest

from support.laws import check_laws, only
from support.sounds import scene, sound, write_wav
from turnkeeper import Keeper, Model, Replay
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.units import RATE
from turnkeeper.words.heard import Heard, Speech
from turnkeeper.words.language import Language, general_files
from turnkeeper.words.recogniser import Recogniser

ORDER = {"size": "large", "coffeeDrink": "latte", "milkAmount": "soy milk"}
AFTER_WITH = round(1.52 * RATE)  # samples into the order


@cache
def runner(domain):
    return Replay(Model("lean", domain=domain))


def hear(domain, *parts):
    with Keeper(runner(domain)) as keeper:
        events = keeper.feed(scene(0.5, *parts, 2.5)) + keeper.finish()
    check_laws(events)
    return events


def test_the_general_model_hears_a_request():
    end = only(hear(None, "request"), "turn_end")
    assert (end.text, end.slots) == ("turn on the kitchen lights", {})


@pytest.mark.parametrize(
    ("domain", "said", "slots"),
    [
        ("coffee", "coffee", ORDER),
        ("home", "request", {"action": "on", "area": "kitchen", "device": "lights"}),
    ],
)
def test_a_shipped_domain_gives_its_slots(domain, said, slots):
    events = hear(domain, said)
    assert only(events, "turn_end").slots == only(events, "respond").slots == slots


@pytest.mark.parametrize("said", ["question", "long", "request", "second_voice"])
def test_unrelated_speech_gives_no_slots_and_still_ends(said):
    end = only(hear("coffee", said), "turn_end")
    assert (end.slots, end.reason, end.complete) == ({}, "silence", True)


def test_a_long_pause_after_with_keeps_one_turn():
    before, after = np.split(sound("coffee"), [AFTER_WITH])
    assert only(hear("coffee", before, 1.5, after), "turn_end").slots == ORDER


def test_speech_outside_the_domain_never_shows_as_a_mark():
    events = hear("coffee", "long")
    assert not any("[" in getattr(event, "text", "") for event in events)


def test_a_wildcard_takes_the_words_as_spoken(tmp_path):
    path = tmp_path / "any.yaml"
    path.write_text("sentences: ['turn on the {thing}']\nlists: {thing: {wildcard: true}}")
    assert only(hear(path, "request"), "turn_end").slots == {"thing": "kitchen lights"}


def test_one_name_is_heard_among_thousands(tmp_path):
    syllables = [a + b for a in "bdgmprsvz" for b in ("ano", "ulo", "omar", "edra", "ovi", "umba")]
    names = ["kitchen lights", *(f"{a}{b} {b}" for a in syllables for b in syllables)]
    path = tmp_path / "names.yaml"
    path.write_text(json.dumps({"sentences": ["turn on the {name}"], "lists": {"name": names}}))
    assert only(hear(path, "request"), "turn_end").slots == {"name": "kitchen lights"}


@pytest.mark.parametrize("domain", [None, "coffee"])
def test_a_recogniser_that_was_reset_answers_as_a_new_one(domain):
    recogniser = Recogniser(Language.load(general_files(), domain))
    order, other = (Speech(to_pcm16(sound(name)), first=True) for name in ("coffee", "stop"))
    fresh = recogniser.hear(order)
    recogniser.hear(other)
    recogniser.reset()
    assert recogniser.hear(order) == fresh != Heard()
    assert recogniser.hear(Speech(b"", first=True)) == Heard()


def test_the_command_names_a_bad_domain_in_one_line(tmp_path):
    wav = write_wav(tmp_path / "yes.wav", sound("yes"))
    command = [sys.executable, "-m", "turnkeeper", "run", "--domain", "cofee", wav]
    done = subprocess.run(command, capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1 and "cofee" in line and "coffee, home, transit" in line
