"""Synthesised speech through the real reader."""

import json
from functools import cache

import numpy as np
import pytest

from support.sounds import scene, silence, sound
from turnkeeper import Keeper, Model, Replay
from turnkeeper.units import RATE
from turnkeeper.words.reading import Passage


@cache
def model():
    return Model()


def read(*parts):
    return model().reader(Passage(scene(0.15, *parts, 0.13)))


def said(*parts):
    with Keeper(Replay(model())) as keeper:
        events = keeper.feed(scene(0.5, *parts, 3))
    return " ".join(event.text for event in events if event.event == "turn_end")


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("stop", "stop"),
        ("request", "turn on the kitchen lights"),
        ("phone_number", "five five five two one three four seven nine eight"),
    ],
)
def test_a_turn_ends_with_what_was_said(name, text):
    assert said(name) == text


def test_it_says_how_the_words_ended():
    question, request = read("coffee"), read("request")  # "Can I get ...?"
    assert question.ending.question_mark > 0 > request.ending.question_mark
    assert request.ending.full_stop > 0 > request.ending.word and request.confidence > -0.5


@pytest.mark.parametrize("audio", [np.zeros(0, "f"), np.zeros(RATE, "f"), 100 * silence(2)])
def test_a_sound_without_words_gets_none(audio):
    reading = model().reader(Passage(audio))
    assert reading.heard.words == () and reading.wordless > 0 > read("yes").wordless


def test_a_word_said_over_and_over_does_not_run_away():
    assert len(read(np.tile(sound("yes"), 12)).heard.words) <= 20


def test_a_right_or_wrong_draft_leaves_the_reading_as_it_is():
    audio = scene(0.15, "request", 0.13)
    for draft in ("Turn on the", "Tell me about the chicken"):
        assert model().reader(Passage(audio, draft=draft)).heard == read("request").heard


@pytest.mark.parametrize(
    ("sentence", "name", "slots"),
    [
        ("can I get a large {drink} with soy milk", "coffee", {"drink": "latte"}),
        ("turn on the {x}", "request", {"x": "kitchen lights"}),
        ("turn on the bedroom lights", "request", None),
        ("on the {x} lights", "request", None),
    ],
)
def test_a_domain_gets_its_slots_or_none_and_the_text_is_what_was_said(
    tmp_path, sentence, name, slots
):
    lists = {"drink": ["latte", "mocha"], "x": {"wildcard": True}}
    (path := tmp_path / "my.yaml").write_text(json.dumps({"sentences": [sentence], "lists": lists}))
    with Keeper(domain=path) as keeper:
        end = keeper.feed(scene(0.5, name, 3))[-1]
    assert (end.slots, end.parse) == (slots or {}, "whole" if slots else "outside")
    assert end.text in ("can i get a large latte with soy milk", "turn on the kitchen lights")


@pytest.mark.parametrize("bundle", ["default", "lean"])
def test_a_bare_answer_fills_its_slot_and_ends_quickly(tmp_path, bundle):
    (path := tmp_path / "my.yaml").write_text(
        "sentences: ['we {go} at once']\nlists: {go: [stop, run]}"
    )
    with Keeper(bundle, domain=path) as keeper:
        keeper.expect("go")
        events = keeper.feed(scene(0.5, "stop", 2, "stop", 2))
    asked, unasked = (event for event in events if event.event == "turn_end")
    assert (asked.slots, asked.parse, unasked.slots) == ({"go": "stop"}, "whole", {})
    assert asked.t - asked.end < 0.5


def test_only_the_default_bundle_with_words_loads_it():
    assert (
        Model("lean").reader is Model(words=False).reader is model().without_words().reader is None
    )
