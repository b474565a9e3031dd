"""The Wyoming service passes streamed words on, and listens past a noise for the request."""

import argparse

import numpy as np
import pytest

from support.corpora import dev_sounds, needs_corpora
from support.sounds import duration, scene, sound
from support.wyoming_peers import connect, heard, in_front_of, say, stream
from turnkeeper.audio.files import read
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.cli import wyoming
from turnkeeper.integrations.wyoming import upstream as upstream_module
from turnkeeper_export.synthetic.scenes import rms, scaled

pytestmark = pytest.mark.anyio
STREAMED = ["transcript-start", "transcript-chunk", "transcript", "transcript-stop"]


def noise(kind):
    """Its loudest two seconds, as loud as the request."""
    audio = read(next(path for each, path in dev_sounds() if each == kind))
    start = max(int(np.argmax(abs(audio))) - 8000, 0)
    return scaled(audio[start : start + 32000], rms(sound("request")))


async def test_words_that_the_upstream_streams_arrive_while_the_person_speaks(upstream, timer):
    upstream.streams = "early"
    async with in_front_of(upstream, timer, speculate="always") as uri, connect(uri) as client:
        await stream(client, scene(0.3, "long"))
        events = [await client.read_event() for _ in range(2)]
        await stream(client, scene(0.6, "rest", 2), opening=False)
        events += [await client.read_event() for _ in range(2)]
    assert [event.type for event in events] == STREAMED
    assert heard(events[2]) > duration(0.3, "long", 0.6, "rest")
    assert upstream.connections == 1  # a guess would have given the first words again


async def test_the_streamed_words_of_a_dropped_guess_are_never_passed_on(upstream, timer):
    upstream.streams = "late"
    async with in_front_of(upstream, timer, speculate="always") as uri, connect(uri) as client:
        await stream(client, scene(0.3, "unfinished", 0.6, "rest", 2))
        events = [await client.read_event() for _ in range(4)]
    assert [event.type for event in events] == STREAMED
    assert events[1].data["text"] == f"request {upstream.connections}" != "request 1"


async def test_an_upstream_that_streams_past_the_limit_gets_an_error(upstream, timer, monkeypatch):
    monkeypatch.setattr(upstream_module, "_MOST_STREAMED", 1)
    upstream.streams = "late"
    async with in_front_of(upstream, timer, speculate="never") as uri:
        assert "over 1 pieces" in (await say(uri, scene("yes", 2))).data["text"]


async def test_by_default_it_waits_fifteen_seconds_for_speech_as_home_assistant_does(
    upstream, timer
):
    wyoming.configure(parser := argparse.ArgumentParser())
    timeout = parser.parse_args([]).no_speech_timeout
    async with in_front_of(upstream, timer, no_speech_timeout=timeout) as uri:
        assert heard(await say(uri, scene(14.5, "request", 2))) > duration(14.5, "request")
        assert (await say(uri, scene(15.2, "request", 2))).data == {"text": ""}


@needs_corpora
@pytest.mark.parametrize("kind", ["dog", "chime", "coughing"])
@pytest.mark.parametrize("pause", [0.3, 2.5])
async def test_a_request_after_a_noise_reaches_the_upstream_whole(upstream, model, kind, pause):
    audio = scene(0.3, noise(kind), pause, "request", 3)
    async with in_front_of(upstream, model, no_speech_timeout=15, speculate="never") as uri:
        await say(uri, audio)
    assert to_pcm16(sound("request")) in upstream.transcribed[-1]


async def test_a_short_sound_in_which_the_upstream_finds_no_word_is_listened_past(upstream, timer):
    upstream.wordless = 1
    async with in_front_of(upstream, timer, speculate="never") as uri:
        assert heard(await say(uri, scene(0.5, "yes", 2, "request", 2))) > duration("request")
    first, second = upstream.transcribed
    assert to_pcm16(sound("yes")) in first
    assert to_pcm16(sound("yes")) not in second
    assert to_pcm16(sound("request")) in second


async def test_a_long_sentence_that_the_upstream_does_not_know_ends_the_request(upstream, timer):
    upstream.wordless = 1
    async with in_front_of(upstream, timer, speculate="never") as uri:
        assert (await say(uri, scene(0.5, "second_voice", 2))).data["text"] == " ... "


@needs_corpora
async def test_a_dog_that_barks_on_does_not_keep_the_request_open(upstream, model):
    async with in_front_of(upstream, model, no_speech_timeout=4) as uri:
        answer = await say(uri, scene(*[noise("dog"), 1] * 4))
    assert answer.data == {"text": ""}
