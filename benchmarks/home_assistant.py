"""`turnkeeper wyoming` beside Home Assistant's own silence rules, through Home Assistant's code.

Run it where `homeassistant`, the requirements of its Assist components and turnkeeper are
installed together (see docs/home-assistant.md).

    python benchmarks/home_assistant.py clipped CORPORA...
    python benchmarks/home_assistant.py latency CORPORA... --upstream tcp://127.0.0.1:10300
    python benchmarks/home_assistant.py satellites CORPORA...
"""

import argparse
import asyncio
import contextlib
import itertools
import os
import random
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
from homeassistant.components.assist_pipeline.audio_enhancer import MicroVadSpeexEnhancer
from homeassistant.components.assist_pipeline.vad import VoiceCommandSegmenter
from homeassistant.components.wyoming.data import WyomingService
from homeassistant.components.wyoming.stt import WyomingSttProvider
from wyoming.asr import Transcript
from wyoming.event import Event, async_read_event, async_write_event

from turnkeeper import Keeper, Model, Replay
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.events import TurnEnd
from turnkeeper.units import RATE
from turnkeeper_export.corpus.turns import CorpusTurn, by_corpus, read_corpora, select
from turnkeeper_export.evaluation.metric import EARLY_SECONDS

RULES = (0.7, 1.25)  # seconds of silence: Home Assistant's "default" and "relaxed"
RULE_NAMES = [f"rule {rule} s" for rule in RULES]
CHUNK_SECONDS, CHUNK_BYTES = 0.01, 320  # as its pipeline sends them
HUNG_SECONDS = 3.0  # after the speech: only a timeout ended this request
SATELLITES = 16
NO_SPEECH_ENDS = 4.992  # seconds: the frame at which a request without speech gets no text


def chunks(turn: CorpusTurn) -> list[bytes]:
    """The turn, and then its room tone for longer than either side's timeout."""
    audio = turn.samples()
    tone = min(np.split(audio[-2 * RATE :], 4), key=np.std)  # a looped breath would be speech
    pcm = to_pcm16(np.concatenate([audio, np.tile(tone, 30)]))
    return [pcm[at : at + CHUNK_BYTES] for at in range(0, len(pcm) - CHUNK_BYTES, CHUNK_BYTES)]


def rule_ends(audio: list[bytes]) -> list[float]:
    """When Home Assistant stops listening under each rule, by its own VAD and segmenter."""
    vad, ends = MicroVadSpeexEnhancer(0, 0, is_vad_enabled=True), []
    chances = (vad.enhance_chunk(chunk, 0).speech_probability for chunk in audio)
    for silence, heard in zip(RULES, itertools.tee(chances, len(RULES)), strict=True):
        rule = VoiceCommandSegmenter(silence_seconds=silence)
        last = next(n for n, chance in enumerate(heard) if not rule.process(CHUNK_SECONDS, chance))
        ends.append(last * CHUNK_SECONDS)
    return ends


def keeper_ends(audio: list[bytes], runner: Replay, eagerness: float) -> float:
    with Keeper(runner, mode="on_listen", eagerness=eagerness) as keeper:
        keeper.listen()
        events = (event for chunk in audio for event in keeper.feed(chunk))
        ends = (event.t for event in events if isinstance(event, TurnEnd))
        return next(ends, len(audio) * CHUNK_SECONDS)


async def clipped(corpora: dict[str, list[CorpusTurn]], args: argparse.Namespace) -> None:
    """The shares of requests that are ended early and that hang, and the wait after the rest."""
    runner, table = Replay(Model(args.model)), {}
    for name, turns in corpora.items():
        waits = []
        for turn in turns:
            audio = chunks(turn)
            ends = rule_ends(audio) + [keeper_ends(audio, runner, e) for e in args.eagerness]
            waits.append(np.subtract(ends, turn.end))
        early, hung = np.less(waits, -EARLY_SECONDS), np.greater(waits, HUNG_SECONDS)
        wait = np.mean(waits, axis=0, where=~(early | hung))
        table[f"{name} ({len(turns)})"] = early.mean(0), hung.mean(0), wait
    table["mean"] = np.mean(list(table.values()), axis=0)
    names = RULE_NAMES + [f"eagerness {level}" for level in args.eagerness]
    print(f"{'clipped, hung, wait':20}", *(f"{name:>21}" for name in names))
    for name, rows in table.items():
        print(f"{name:20}", *("{:8.1%} {:5.1%} {:4.2f} s".format(*c) for c in np.transpose(rows)))


async def latency(corpora: dict[str, list[CorpusTurn]], args: argparse.Namespace) -> None:
    """From the end of speech to the transcript, in real time, on turns that all end well."""
    runner, direct = Replay(Model(args.model)), await provider(args.upstream)
    async with contextlib.AsyncExitStack() as stack:
        ours = {
            f"turnkeeper, {mode}": await stack.enter_async_context(
                service(args, args.upstream, mode)
            )
            for mode in args.speculate
        }
        delays = defaultdict(list)
        await speak(direct, chunks(next(iter(corpora.values()))[0])[:300], pace=0)  # warm it up
        for turn in (turn for turns in corpora.values() for turn in turns):
            audio = chunks(turn)
            ends = dict(zip(RULE_NAMES, rule_ends(audio), strict=True))
            every = (*ends.values(), keeper_ends(audio, runner, args.eagerness[0]))
            if not all(-EARLY_SECONDS <= end - turn.end <= HUNG_SECONDS for end in every):
                continue
            for name, end in ends.items():  # the upstream starts at the rule's end, at any pace
                _, seconds = await speak(direct, audio[: round(end / CHUNK_SECONDS)], pace=0)
                delays["upstream alone"].append(seconds)
                delays[name].append(end - turn.end + seconds)
            for name, (stt, _) in ours.items():
                _, seconds = await speak(stt, audio)
                delays[name].append(seconds - turn.end)
    print(f"{'seconds':20} turns  mean median   p90")
    for name, values in sorted(delays.items()):
        figures = np.mean(values), *np.percentile(values, (50, 90))
        print(f"{name:20} {len(values):5}", *(f"{figure:5.2f}" for figure in figures))


async def satellites(corpora: dict[str, list[CorpusTurn]], args: argparse.Namespace) -> None:
    """All speak at once, request after request. Each decision is held against a lone replay."""
    runner = Replay(Model(args.model))
    requests = [chunks(turn) for turns in corpora.values() for turn in turns]
    alone = [keeper_ends(audio, runner, args.eagerness[0]) for audio in requests]
    same, late = [], []

    async def satellite(stt: WyomingSttProvider, first: int) -> None:
        for audio, end in zip(requests[first::SATELLITES], alone[first::SATELLITES], strict=True):
            text, seconds = await speak(stt, audio)
            same.append(float(text) == end if text else end == NO_SPEECH_ENDS)
            late.append(seconds - end)

    upstream = await asyncio.start_server(transcribe_as_length, "127.0.0.1", 0)
    uri = f"tcp://127.0.0.1:{upstream.sockets[0].getsockname()[1]}"
    async with service(args, uri, "never") as (stt, pid):
        before, _ = usage(pid)
        await asyncio.gather(*(satellite(stt, first) for first in range(SATELLITES)))
        after, megabytes = usage(pid)
    median, worst = np.percentile(late, (50, 100)) * 1000
    print(f"{sum(same)} of {len(same)} requests ended where they do alone")
    print(f"answered {median:.0f} ms after that in the median, {worst:.0f} ms at worst")
    print(f"{SATELLITES * (after - before) / sum(alone):.2f} cores, {megabytes:.0f} MB at most")


async def speak(stt: WyomingSttProvider, audio: list[bytes], pace: float = 1) -> tuple[str, float]:
    """The transcript, and when it came, in seconds from the start of the audio. With a `pace` of
    0 the audio is sent at once."""
    began = time.monotonic()

    async def microphone() -> AsyncIterator[bytes]:
        for count, chunk in enumerate(audio, 1):
            await asyncio.sleep(began + pace * count * CHUNK_SECONDS - time.monotonic())
            yield chunk

    result = await stt.async_process_audio_stream(SimpleNamespace(language="en"), microphone())
    assert result.result == "success", result
    return result.text, time.monotonic() - began


async def provider(uri: str) -> WyomingSttProvider:
    parts = urlsplit(uri)
    found = await WyomingService.create(parts.hostname, parts.port)
    return WyomingSttProvider(SimpleNamespace(entry_id=uri), found)


@contextlib.asynccontextmanager
async def service(
    args: argparse.Namespace, upstream: str, speculate: str
) -> AsyncIterator[tuple[WyomingSttProvider, int]]:
    """Starts `turnkeeper wyoming`. Gives Home Assistant's client of it, and its process id."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "turnkeeper", "wyoming", "--uri", "tcp://127.0.0.1:0"),
        *("--upstream", upstream, "--speculate", speculate, "--model", args.model),
        *("--eagerness", str(args.eagerness[0])),
        stderr=asyncio.subprocess.PIPE,
    )
    try:
        stt = await provider((await process.stderr.readline()).decode().split()[3])
        assert not stt.audio_processing.requires_external_vad
        yield stt, process.pid
    finally:
        process.terminate()
        await process.wait()


async def transcribe_as_length(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """An upstream whose transcript shows where the turn was ended."""
    about = {"name": "length", "attribution": {"name": "", "url": ""}, "installed": True}
    size = 0
    with contextlib.closing(writer), contextlib.suppress(OSError):
        while event := await async_read_event(reader):
            size += len(event.payload or b"")
            if event.type == "describe":
                await async_write_event(Event("info", {"asr": [about | {"models": []}]}), writer)
            elif event.type == "audio-stop":
                await async_write_event(Transcript(str(size / 2 / RATE)).event(), writer)


def usage(pid: int) -> tuple[float, float]:
    """CPU seconds, and peak megabytes."""
    ticks = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    peak = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(peak) / 1024


def main() -> None:
    parts = {part.__name__: part for part in (clipped, latency, satellites)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=parts)
    parser.add_argument("corpora", nargs="+")
    parser.add_argument("--turns", type=int, default=150, help="of each corpus's dev split")
    parser.add_argument("--model", default="default")
    parser.add_argument("--eagerness", type=float, nargs="+", default=[0.5])
    parser.add_argument("--upstream", default="tcp://127.0.0.1:10300")
    parser.add_argument("--speculate", nargs="+", default=["safe"])
    args = parser.parse_args()
    corpora = {
        name: random.Random(0).sample(turns, min(len(turns), args.turns))
        for name, turns in by_corpus(select(read_corpora(args.corpora), "dev")).items()
    }
    asyncio.run(parts[args.part](corpora, args))


if __name__ == "__main__":
    main()
