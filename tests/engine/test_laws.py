"""The event laws hold for any audio, any commands and any answers of the slow stages."""

from contextlib import suppress
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from support.laws import check_laws
from turnkeeper import commands
from turnkeeper.engine import actor, engine
from turnkeeper.engine.machine import State
from turnkeeper.errors import TurnkeeperError
from turnkeeper.units import frames
from turnkeeper.words.heard import Heard, Parse

_HEARD = st.builds(
    Heard,
    st.lists(st.sampled_from(["yes", "with", "five", "latte"]), max_size=4).map(tuple),
    st.sampled_from([{}, {"drink": "latte"}, {"drink": "tea"}]),
    st.sampled_from(Parse),
)
_COMMANDS = st.one_of(
    st.builds(commands.Listen, st.none(), st.floats(0, 2)),
    st.builds(commands.Expect, st.sampled_from([None, "drink", *commands.EXPECTATIONS])),
    st.builds(commands.Understood, st.sampled_from([None, {"drink": ""}, {"drink": "tea"}])),
    st.builds(commands.Transcript, st.sampled_from(["", "a tea", "with,"])),
    st.builds(commands.Asked, st.sampled_from(["Anything else?", "Which drink?", "Done."])),
    st.builds(commands.SpeakingStarted, st.booleans()),
    st.builds(commands.Bid, st.sampled_from([None, *commands.IMPORTANCES])),
    st.sampled_from([commands.SpeakingDone(), commands.Reset()]),
)
_STEPS = st.one_of(
    st.tuples(st.sampled_from(["speak", "pause"]), st.sampled_from([0.03, 0.1, 0.3, 0.6, 1.5])),
    st.tuples(
        st.sampled_from(["speak", "murmur", "bark", "hum", "pause", "breathe", "lose", "back"]),
        st.floats(0, 2),
    ),
    st.tuples(st.just("send"), _COMMANDS),
    st.tuples(st.just("finish"), st.just("device_lost")),
    st.tuples(st.sampled_from(["heard", "read"]), st.none() | _HEARD),
    st.tuples(st.just("evidence"), st.none() | st.floats(-9, 9)),
    st.tuples(st.just("takes_floor"), st.booleans()),
    st.tuples(st.just("speech"), st.sampled_from([-1, 1])),
)
# Speech and a quick `respond`, then new words or a vote for the floor: chance seldom strings these.
_PHRASES = st.builds(
    lambda heard, floor: [
        *[("evidence", 6), ("takes_floor", False), ("speak", 0.5), ("pause", 0.13)],
        *[("heard", heard), ("takes_floor", floor), ("pause", 0.16)],
    ],
    _HEARD,
    st.booleans(),
)
_PLAYBACKS = st.permutations(
    [
        *[("send", commands.SpeakingStarted(backchannel)) for backchannel in (False, True)] * 2,
        *[("send", commands.SpeakingDone())] * 2,
        *[("speak", 0.6), ("pause", 0.3), ("speech", 1)],
    ]
)
_NOISES = st.builds(
    lambda listens, then: (
        [("send", commands.Listen(timeout=1))] * listens
        + [("speech", -1), ("bark", 0.4), ("pause", 0.6), ("speech", 1), then]
    ),
    st.booleans(),
    st.sampled_from(
        [("speak", 0.3), ("pause", 2), ("send", commands.Reset()), ("finish", "end_of_input")]
    ),
)
_RUNS = st.lists(
    st.lists(_STEPS, min_size=1, max_size=8) | _PHRASES | _PLAYBACKS | _NOISES,
    min_size=6,
    max_size=14,
)
_OPTIONS = st.fixed_dictionaries(
    {
        "eagerness": st.floats(0, 1),
        "mode": st.sampled_from(["always", "on_listen"]),
        "max_length": st.sampled_from([1, 60]),
        "echo_cancelled": st.booleans(),
        "judge": st.booleans(),
        "reader": st.booleans(),
    }
)


class Watched(dict):
    """A table that notes which of its rows were used."""

    def __init__(self, table):
        super().__init__(table)
        self.unused = set(table)

    def get(self, row):
        self.unused.discard(row)
        return super().get(row)


def test_the_laws_hold_on_every_row_of_both_tables(script, monkeypatch):
    monkeypatch.setattr(actor, "TABLE", turn := Watched(actor.TABLE))
    monkeypatch.setattr(engine, "PLAYBACK_TABLE", playback := Watched(engine.PLAYBACK_TABLE))

    @settings(max_examples=500, derandomize=True, deadline=None)
    @given(options=_OPTIONS, runs=_RUNS)
    def laws_hold(options, runs):
        play(script(**options), [step for run in runs for step in run])

    laws_hold()
    assert not turn.unused | playback.unused


def play(person, steps):
    for name, value in steps:
        if not callable(getattr(person, name, play)):
            setattr(person, name, value)
        elif name == "back":
            person.listen(at=max(person.engine.t - value, 0))
        else:
            getattr(person, name)(value)
    check_laws(person.finish().events)
    answers = [event for event in person.events if event.event in ("respond", "turn_end")]
    for before, event in pairwise(answers):
        if event.event == "turn_end" and event.complete:
            assert event.slots == before.slots


_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner),
    max_leaves=4,
)
_KEYS = ["turn", "at", "timeout", "kind", "slots", "backchannel", "importance", "text", "other"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    name=st.sampled_from(list(commands.COMMANDS)) | _JSON,
    values=st.dictionaries(st.sampled_from(_KEYS), _JSON, max_size=2),
)
def test_any_message_is_obeyed_or_refused(script, name, values):
    person = script().speak(0.5)
    with suppress(TurnkeeperError):
        person.send(commands.command_from_dict({"command": name, **values}))
    check_laws(person.pause(0.5).finish().events)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(options=_OPTIONS, runs=_RUNS, spare=st.integers(0, 2))
def test_frames_that_may_gather_hold_back_no_event_but_a_start(script, options, runs, spare):
    person = script(**options)
    real, until = person.engine, 0  # the frame count that the present batch waits for

    def frame(samples):
        nonlocal until
        if until <= frames(real.t):
            until = frames(real.t) + real.calm(spare)
        idle = real.state is State.IDLE
        person.events += real.take_events()
        type(real).frame(real, samples)
        for event in (events := real.take_events()):
            starts = idle and events[0].event == "speech_start"
            assert until - frames(event.t) <= spare * starts, event
        person.events += events

    def ending_the_batch(method):
        def call(value):
            nonlocal until
            until = 0
            method(value)

        return call

    real.frame = frame
    real.command, real.gap, real.finish = map(
        ending_the_batch, (real.command, real.gap, real.finish)
    )
    play(person, [step for run in runs for step in run])
