"""`TurnkeeperStrategies` in a whole Pipecat bot: recogniser, chat model, voice and loudspeaker."""

import asyncio
from types import SimpleNamespace

import pytest
import soxr
import virtual_time
from frameworks import Caller
from pipecat.audio.vad.silero import SileroVADAnalyzer
from pipecat.frames.frames import (
    InputAudioRawFrame,
    InterimTranscriptionFrame,
    TranscriptionFrame,
)
from pipecat.processors.aggregators.llm_context import LLMContext
from pipecat.processors.aggregators.llm_response_universal import (
    LLMContextAggregatorPair,
    LLMUserAggregatorParams,
)
from pipecat.processors.frame_processor import FrameProcessor
from pipecat.turns.user_mute import AlwaysUserMuteStrategy
from pipecat_bot import Chat, Loudspeaker, Recogniser, Voice, converse

from support.calls import COMMIT_SECONDS, WORDS, caller, from_the_manual, speech_end
from support.corpora import dev_sounds, needs_corpora
from support.sounds import duration, scene, sound
from turnkeeper import Replay, TurnkeeperError
from turnkeeper.audio.files import read
from turnkeeper.commands import Asked, Expect, Transcript
from turnkeeper.integrations.pipecat import TurnkeeperStrategies
from turnkeeper_export.synthetic.scenes import rms, scaled

LONG_ANSWER = "Well " + "and so on " * 9 + "for ever."  # 9 s of the bot's speech


class Streaming(FrameProcessor):
    """A recogniser that follows no VAD: each frame comes at its time."""

    def __init__(self, person, *timed_frames):
        super().__init__()
        self._person, self._due = person, list(timed_frames)

    async def process_frame(self, frame, direction):
        await super().process_frame(frame, direction)
        await self.push_frame(frame, direction)
        due = self._due and self._person.now >= self._due[0][0]
        if due and isinstance(frame, InputAudioRawFrame):
            await self.push_frame(self._due.pop(0)[1])


def final(text):
    return TranscriptionFrame(text, "", "", finalized=True)


def talk(person, turns, answer="Done.", stt=None, params=None, run=virtual_time.run, **pair):
    params = params or LLMUserAggregatorParams(user_turn_strategies=turns, vad_analyzer=turns.vad)
    context, chat = LLMContext(), Chat(lambda _: answer)

    async def call():
        user, assistant = LLMContextAggregatorPair(context, user_params=params, **pair)
        first = [] if stt is False else [stt or Recogniser(person)]
        return await converse(person, [*first, user, chat, Voice(), Loudspeaker(), assistant])

    times = run(call())
    return SimpleNamespace(
        said=[message["content"] for message in context.messages if message["role"] == "user"],
        asked=chat.asked,
        starts=times["UserStartedSpeaking"],
        stops=times["UserStoppedSpeaking"],
        spoke=times["BotStartedSpeaking"],
        fell_silent=times["BotStoppedSpeaking"],
    )


def test_the_manuals_lines_hold_a_conversation_by_the_clock_without_our_recogniser(recognised):
    manual = from_the_manual("pipecat.md", "TurnkeeperStrategies(")
    person = caller(0.3, "request", 2.5)
    call = talk(person, manual["turns"], params=manual["params"], run=asyncio.run)
    assert call.said == call.asked == [WORDS["request"]]
    assert len(call.spoke) == 1
    assert not recognised


def test_each_request_is_one_turn_and_a_hesitation_is_none(model):
    person = caller(0.5, "unfinished", 0.7, "rest", 3, "question", 3)
    call = talk(person, TurnkeeperStrategies(Replay(model.without_words())))
    assert call.said == [f"{WORDS['unfinished']} {WORDS['rest']}", WORDS["question"]]
    assert len(call.spoke) == 2


@pytest.mark.parametrize("rate", [8000, 48000])
def test_the_turn_stops_after_the_same_wait_at_any_rate(timer, rate):
    audio = soxr.resample(scene(0.5, "request", 2), 16000, rate)
    call = talk(Caller(audio, [(0, "Lights.")], rate), TurnkeeperStrategies(Replay(timer)))
    assert call.stops == [pytest.approx(speech_end(timer, audio, rate) + COMMIT_SECONDS, abs=0.06)]


def test_the_answer_is_begun_at_respond_and_held_back_until_the_turn_is_over(timer):
    early, plain = (
        talk(caller(0.5, "request", 2), TurnkeeperStrategies(Replay(timer), speculate=speculate))
        for speculate in (True, False)
    )
    assert early.stops == pytest.approx(plain.stops)
    assert early.stops[0] <= early.spoke[0] < plain.spoke[0] - 0.05
    assert early.asked == early.said == [WORDS["request"]]


def test_an_early_answer_to_half_a_sentence_is_never_heard_or_remembered(timer):
    person = caller(0.5, "unfinished", 0.4, "rest", 2)
    stt = Streaming(
        person,
        (duration(0.5, "unfinished"), final("Set a timer")),
        (duration(0.5, "unfinished", 0.4, "rest"), final("for pasta.")),
    )
    call = talk(person, TurnkeeperStrategies(Replay(timer)), stt=stt)
    assert call.asked == ["Set a timer", "Set a timer for pasta."]
    assert call.said == call.asked[1:]
    assert len(call.spoke) == 1


@pytest.mark.parametrize(("last", "answers"), [("Lights on.", 1), ("Lights off.", 2)])
def test_an_answer_to_interim_words_stands_only_if_the_final_ones_match(timer, last, answers):
    person, end = caller(0.5, "request", 2.5), duration(0.5, "request")
    interim = InterimTranscriptionFrame("lights on", "", "")
    stt = Streaming(person, (end, interim), (end + 0.9, final(last)))
    call = talk(person, TurnkeeperStrategies(Replay(timer)), stt=stt)
    assert call.asked == ["lights on", last][:answers]
    assert call.said == [last]
    (spoke,) = call.spoke
    assert spoke >= end + 0.9


def test_the_pipelines_words_decide_the_wait(model):
    turns = (TurnkeeperStrategies(Replay(model.without_words())) for _ in range(2))
    (whole,), (hanging,) = (
        talk(caller(0.5, "request", 3.5, request=words), next(turns)).stops
        for words in ("Turn on the kitchen lights.", "Turn on the lights in the")
    )
    assert hanging > whole + 0.2


def test_the_engine_is_told_the_transcripts_and_the_bots_question_before_it_ends(timer, commands):
    question = "Thanks. Please tell me, what is your phone number?"
    call = talk(caller(0.5, "request", 2.2), TurnkeeperStrategies(Replay(timer)), question)
    assert Transcript(WORDS["request"]) in commands
    assert not call.fell_silent
    assert [c for c in commands if isinstance(c, Asked)][-1].text.endswith("phone number?")


def test_after_the_bot_asks_for_a_number_a_pause_between_groups_splits_nothing(model):
    def turns_after(question):
        person = caller(0.5, "request", 4, "yes", 1.4, "yes", 3.5, yes="Five.")
        turns = TurnkeeperStrategies(Replay(model.without_words()), eagerness=0.8)
        return talk(person, turns, question).said[1:]

    assert turns_after("What is your phone number?") == ["Five. Five."]
    assert turns_after("Is that all?") == ["Five.", "Five."]


def test_expect_reaches_the_engine_and_a_wrong_kind_is_refused_at_once(timer, commands):
    turns = TurnkeeperStrategies(Replay(timer))
    turns.expect("number")
    with pytest.raises(TurnkeeperError):
        turns.expect("colour")
    talk(caller(0.2), turns)
    assert commands == [Expect("number")]


@pytest.mark.parametrize("silero", [False, True])
def test_someone_who_talks_over_the_bot_stops_it_and_is_answered(model, silero):
    turns = TurnkeeperStrategies(Replay(model.without_words()))
    vad = SileroVADAnalyzer() if silero else turns.vad
    params = LLMUserAggregatorParams(user_turn_strategies=turns, vad_analyzer=vad)
    call = talk(caller(0.5, "request", 3, "question", 3), turns, LONG_ANSWER, params=params)
    # Within the second of audio that a recogniser keeps from before the VAD's word.
    assert 0 < call.fell_silent[0] - duration(0.5, "request", 3) < 0.9
    assert call.said == [WORDS["request"], WORDS["question"]]


@needs_corpora
def test_a_cough_or_a_bark_does_not_stop_the_bot(model):
    paths = dict(dev_sounds())
    noises = (read(paths[kind])[:32000] for kind in ("coughing", "dog"))
    cough, bark = (scaled(noise, rms(sound("request"))) for noise in noises)
    person = caller(0.5, "request", 2.5, cough, 0.5, bark, 1)
    call = talk(person, TurnkeeperStrategies(Replay(model.without_words())), LONG_ANSWER)
    assert (len(call.starts), len(call.spoke), call.fell_silent) == (1, 1, [])


@pytest.mark.parametrize(("words", "stops_it"), [("Mm-hm.", False), ("No, wait.", True)])
def test_words_that_only_the_recogniser_heard_stop_the_bot_unless_they_agree(
    timer, words, stops_it
):
    person, end = caller(0.5, "request", 5, "yes", 2), duration(0.5, "request")
    heard = (end, "Lights."), (end + 2.5, words), (duration(0.5, "request", 5, "yes"), "Thanks.")
    stt = Streaming(person, *((at, final(text)) for at, text in heard))
    call = talk(person, TurnkeeperStrategies(Replay(timer)), "So " * 10 + "on.", stt)
    assert (call.fell_silent[0] < end + 2.7) == stops_it
    assert (words in " ".join(call.said)) == stops_it


def test_with_no_recogniser_in_the_pipeline_ours_runs_and_turns_stop(recognised):
    turns = TurnkeeperStrategies("lean", wait_for_transcript=False)
    (stop,) = talk(caller(0.5, "request", 3.2), turns, stt=False).stops
    assert stop > duration(0.5, "request")
    assert recognised


def test_for_a_speech_to_speech_model_it_waits_for_no_transcript(timer):
    turns = TurnkeeperStrategies(Replay(timer))
    call = talk(caller(0.5, "request", 1.5), turns, stt=False, realtime_service_mode=True)
    assert len(call.stops) == 1


def test_a_caller_who_is_muted_while_the_bot_speaks_is_heard_again_after(timer):
    turns = TurnkeeperStrategies(Replay(timer))
    params = LLMUserAggregatorParams(
        user_turn_strategies=turns,
        vad_analyzer=turns.vad,
        user_mute_strategies=[AlwaysUserMuteStrategy()],
    )
    person = caller(0.5, "request", 1.5, "question", 2.5, "yes", 2, question="")
    call = talk(person, turns, "So " * 10 + "on.", params=params)
    assert [text.strip() for text in call.said] == [WORDS["request"], WORDS["yes"]]
    assert len(call.starts) == 2


def test_a_turn_ends_when_the_callers_audio_stops_coming():
    class DropsOut(Caller):
        async def chunks(self, seconds):
            async for pcm in super().chunks(seconds):
                yield pcm
            await asyncio.sleep(3.5)  # Pipecat's own timeout would take 6 s

    person = DropsOut(scene(0.3, "yes"), [(0, "Yes.")])
    assert talk(person, TurnkeeperStrategies("lean"), run=asyncio.run).said == ["Yes."]
