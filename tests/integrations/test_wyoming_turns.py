"""Where the Wyoming service ends a request, and what it gives the upstream."""

import asyncio

import numpy as np
import psutil
import pytest
import soxr
from wyoming.audio import AudioChunk, AudioStop
from wyoming.event import Event
from wyoming.info import Describe, Info

from support.sounds import duration, scene, sound
from support.wyoming_peers import INFO, connect, heard, in_front_of, say, stream
from turnkeeper import Keeper, Replay
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.integrations.wyoming import session
from turnkeeper.runners import worker

pytestmark = pytest.mark.anyio


def turn_end(model, audio):
    with Keeper(Replay(model), mode="on_listen") as keeper:
        keeper.listen()
        return next(e.t for e in keeper.feed(to_pcm16(audio)) if e.event == "turn_end")


async def test_it_describes_the_upstreams_recogniser_under_its_own_name(upstream, timer):
    async with in_front_of(upstream, timer) as uri, connect(uri) as client:
        await client.write_event(Describe().event())
        info = Info.from_event(await client.read_event())
    (program,) = info.asr
    assert program.name == "turnkeeper-stopwatch"
    assert not program.requires_external_vad
    assert program.models == INFO.asr[0].models
    assert not info.tts


@pytest.mark.parametrize("chunk", [0.001, 0.01, 10])
async def test_with_no_audio_stop_the_upstream_gets_all_up_to_the_turns_end(upstream, model, chunk):
    audio = scene(0.3, "request", 2.5, "stop")
    async with in_front_of(upstream, model, speculate="never") as uri:
        answer = await say(uri, audio, chunk=chunk)
    assert heard(answer) == turn_end(model, audio) > duration(0.3, "request")
    assert answer.data["language"] == "xx"
    assert to_pcm16(audio).startswith(upstream.transcribed[0])


async def test_chunks_at_a_microphones_pace_wait_in_the_socket_and_end_the_same(
    upstream, timer, monkeypatch
):
    dozes, doze = [], session.Session._doze
    monkeypatch.setattr(
        session.Session, "_doze", lambda *args: dozes.append(args[1]) or doze(*args)
    )
    audio = scene(0.3, "request", 1.5)
    pcm = to_pcm16(audio)
    async with in_front_of(upstream, timer, speculate="never") as uri, connect(uri) as client:
        for at in range(0, len(pcm), 320):
            await client.write_event(AudioChunk(16000, 2, 1, pcm[at : at + 320]).event())
            await asyncio.sleep(0.01)
        assert heard(await client.read_event()) == turn_end(timer, audio)
    assert 0.03 < max(dozes) < 0.1


async def test_a_client_that_stops_first_gets_all_it_sent_transcribed(upstream, timer):
    async with in_front_of(upstream, timer) as uri:
        assert heard(await say(uri, scene(0.3, "request"), stop=True)) == duration(0.3, "request")


async def test_one_connection_gets_one_answer_a_turn_with_or_without_stops(upstream, timer):
    async with in_front_of(upstream, timer) as uri, connect(uri) as client:
        for name, stop in (("yes", True), ("request", False), ("stop", True)):
            await stream(client, scene(0.3, name, 2, "yes", 2))
            if stop:
                await client.write_event(AudioStop().event())
            assert 0 < heard(await client.read_event()) - duration(0.3, name) < 1.4
        await client.write_event(Event("ping", {"text": "é"}))
        assert (await client.read_event()).data == {"text": "é"}


@pytest.mark.parametrize("form", [(8000, 2, 1), (44100, 3, 2), (48000, 4, 2), (22050, 1, 1)])
async def test_any_rate_width_and_channel_count(upstream, timer, form):
    rate, width, channels = form
    audio = scene(0.3, "request", 2)
    whole = np.rint(np.repeat(soxr.resample(audio, 16000, rate), channels) * 2.0 ** (8 * width - 1))
    whole = whole.astype("<i8") + (128 if width == 1 else 0)
    pcm = whole.view("u1").reshape(-1, 8)[:, :width].tobytes()
    async with in_front_of(upstream, timer, speculate="never") as uri:
        answer = await say(uri, pcm, form=form)
    assert heard(answer) == pytest.approx(turn_end(timer, audio), abs=0.3)  # 8 kHz loses an "s"
    passed_on = np.frombuffer(upstream.transcribed[0], "<i2")
    assert np.corrcoef(passed_on, audio[: len(passed_on)])[0, 1] > 0.8


async def test_audio_needs_no_opening(upstream, timer):
    async with in_front_of(upstream, timer) as uri, connect(uri) as client:
        await client.write_event(AudioChunk(16000, 2, 1, to_pcm16(scene("yes", 2))).event())
        assert heard(await client.read_event()) > duration("yes")


@pytest.mark.parametrize(("seconds", "stop"), [(5.2, False), (1, True), (0, True)])
async def test_no_speech_is_an_empty_transcript_and_no_work(upstream, timer, seconds, stop):
    async with in_front_of(upstream, timer) as uri:
        answer = await say(uri, scene(seconds), stop=stop)
    assert (answer.type, answer.data) == ("transcript", {"text": ""})
    assert upstream.connections == 0


async def test_the_end_of_the_wake_word_is_not_taken_for_the_request(upstream, timer):
    tail = sound("yes")[800:3200]
    assert turn_end(timer, scene(tail, 5.2)) < 2  # the engine alone takes it for a turn
    async with in_front_of(upstream, timer) as uri:
        assert heard(await say(uri, scene(tail, 2, "stop", 2))) > duration(tail, 2, "stop")
        assert (await say(uri, scene(tail, 5.2))).data == {"text": ""}


async def test_speech_past_the_cap_is_transcribed_as_far_as_the_cap(upstream, timer):
    async with in_front_of(upstream, timer, max_length=2) as uri:
        assert heard(await say(uri, sound("long"))) == pytest.approx(2, abs=0.2)


async def test_a_satellite_that_drops_off_gets_what_it_had_said(upstream, timer, monkeypatch):
    monkeypatch.setattr(session, "STALL_SECONDS", 0.5)
    async with in_front_of(upstream, timer) as uri:
        assert heard(await say(uri, sound("request"), chunk=10)) == duration("request")


@pytest.mark.parametrize(
    ("language", "words"), [("en", True), ("EN_gb", True), (None, True), ("de-DE", False)]
)
async def test_only_english_is_decided_with_words(upstream, model, recognised, language, words):
    async with in_front_of(upstream, model) as uri:
        assert heard(await say(uri, scene("request", 2.5), language=language)) > duration("request")
    assert bool(recognised) == words
    assert upstream.openings[0].data.get("language") == language


async def test_the_chosen_program_and_the_hints_reach_the_upstream(upstream, timer):
    hints = {"transcript_names": ["Küche"], "from_a_later_version": 1}
    async with in_front_of(upstream, timer) as uri, connect(uri) as client:
        await client.write_event(Event("select-program", {"name": "turnkeeper-stopwatch"}))
        await client.write_event(Event("transcribe", hints))
        await client.write_event(AudioChunk(16000, 2, 1, to_pcm16(scene("yes", 2))).event())
        await client.read_event()
    assert [event.data for event in upstream.openings] == [{"name": "stopwatch"}, hints]


async def test_sixteen_satellites_each_get_the_decision_they_would_get_alone(upstream, model):
    names = ["request", "unfinished", "yes", "phone_number"]
    scenes = [scene(0.2 + 0.03 * index, names[index % 4], 2.5) for index in range(16)]
    async with in_front_of(upstream, model, speculate="never") as uri:
        answers = await asyncio.gather(*(say(uri, audio) for audio in scenes))
    assert [heard(answer) for answer in answers] == [turn_end(model, audio) for audio in scenes]


async def test_recognisers_are_bounded_and_their_crash_drops_no_satellite(upstream, model):
    async with in_front_of(upstream, model, recognisers=2, speculate="never") as uri:
        answers = asyncio.gather(*(say(uri, scene("long", 2.5)) for _ in range(5)))
        await asyncio.sleep(0.5)
        workers = [p for p in psutil.Process().children() if worker.__name__ in p.cmdline()]
        for process in workers:
            process.kill()
        assert len(workers) == 2
        assert all(heard(answer) > 1 for answer in await answers)


async def test_it_says_so_when_a_client_keeps_ending_turns_first(upstream, timer, caplog):
    async with in_front_of(upstream, timer) as uri:
        for _ in range(3):
            await say(uri, scene("yes", 2), stop=True)
        await say(uri, scene("yes", 0.2), stop=True)
        assert not caplog.text
        for _ in range(14):
            await say(uri, scene("yes", 0.2), stop=True)
    assert caplog.text.count("from version 2026.12") == 1
