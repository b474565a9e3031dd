"""The detector in a real `AgentSession`. None of LiveKit's own models runs."""

import asyncio

import pytest
import soxr
import virtual_time
from frameworks import Caller
from livekit.agents import AgentSession
from livekit_agent import Chat, Recogniser, Voice, converse, vad

from support.calls import COMMIT_SECONDS, WORDS, caller, from_the_manual, speech_end
from support.sounds import duration, scene
from turnkeeper import Keeper, Replay, TurnkeeperError
from turnkeeper.commands import Asked, Expect, Transcript
from turnkeeper.integrations.livekit import TurnkeeperDetector


def services(person, answer="Done."):
    return {"vad": vad(), "stt": Recogniser(person), "llm": Chat(lambda _: answer), "tts": Voice()}


def talk(person, detector, answer="Done.", attach=True):
    """The time and the text of each turn."""

    async def call():
        handling = {"turn_detection": detector}
        session = AgentSession(**services(person, answer), turn_handling=handling)
        if attach:
            detector.attach(session)
        return await converse(person, session)

    return virtual_time.run(call())


def test_the_manuals_lines_hold_a_conversation_by_the_clock_without_our_recogniser(recognised):
    async def call(person):
        manual = from_the_manual("livekit.md", "AgentSession(", **services(person))
        return await converse(person, manual["session"])

    ((_, text),) = asyncio.run(call(caller(0.3, "request", 2.5)))
    assert text == WORDS["request"]
    assert not recognised


def test_a_hesitation_that_splits_livekits_plain_turn_does_not_split_ours(model):
    parts = 0.5, "unfinished", 0.75, "rest", 3, "question", 3
    ours = talk(caller(*parts), TurnkeeperDetector(Replay(model.without_words())))
    plain = talk(caller(*parts), "vad", attach=False)
    whole = f"{WORDS['unfinished']} {WORDS['rest']}"
    assert [text for _, text in ours] == [whole, WORDS["question"]]
    assert plain[0][1] == WORDS["unfinished"]


@pytest.mark.parametrize("rate", [8000, 24000, 48000])
def test_the_turn_ends_after_the_same_wait_at_any_rate(timer, rate):
    audio = soxr.resample(scene(0.5, "request", 2), 16000, rate)
    ((at, _),) = talk(Caller(audio, [(0, "Lights.")], rate), TurnkeeperDetector(Replay(timer)))
    assert at == pytest.approx(speech_end(timer, audio, rate) + COMMIT_SECONDS, abs=0.12)


def test_in_one_line_it_decides_by_our_own_words(recognised):
    ((at, text),) = talk(caller(0.5, "request", 3), TurnkeeperDetector(), attach=False)
    assert 0 < at - duration(0.5, "request") < 1.5
    assert text == WORDS["request"]
    assert recognised


def test_the_sessions_words_decide_the_wait(model):
    detectors = (TurnkeeperDetector(Replay(model.without_words())) for _ in range(2))
    ((whole, _),), ((hanging, _),) = (
        talk(caller(0.5, "request", 3.5, request=words), next(detectors))
        for words in ("Turn on the kitchen lights.", "Turn on the lights in the")
    )
    assert hanging > whole + 0.2


def test_the_engine_is_told_each_turns_own_words_the_agents_and_what_to_expect(timer, commands):
    detector = TurnkeeperDetector(Replay(timer))
    detector.expect("place")
    talk(caller(0.5, "request", 3, "yes", 3), detector, "Anything else?")
    assert commands == [
        Expect("place"),
        Transcript(WORDS["request"]),
        Asked("Anything else?"),
        Transcript(WORDS["yes"]),
        Asked("Anything else?"),
    ]


def test_a_failing_engine_is_logged_once_and_silence_ends_the_turn(timer, monkeypatch, caplog):
    monkeypatch.setattr(Keeper, "feed", lambda *_: 1 / 0)
    ((at, _),) = talk(caller(0.5, "request", 3), TurnkeeperDetector(Replay(timer), stop_secs=1.5))
    assert 0.6 < at - duration(0.5, "request") < 1.9
    assert caplog.text.count("turnkeeper failed") == 1


@pytest.mark.anyio
async def test_a_second_session_is_refused(timer):
    detector = TurnkeeperDetector(Replay(timer))
    first, second = (
        AgentSession(vad=None, turn_handling={"turn_detection": detector}) for _ in range(2)
    )
    detector.attach(first)
    with pytest.raises(TurnkeeperError, match="of its own"):
        detector.attach(second)


@pytest.mark.parametrize("bad", [{"eagerness": 2}, {"stop_secs": -1}, {"model": "no-such"}])
def test_bad_settings_fail_where_they_are_written(bad):
    with pytest.raises(TurnkeeperError):
        TurnkeeperDetector(**bad)
