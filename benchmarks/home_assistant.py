"""`turnkeeper wyoming` beside Home Assistant's own silence rules, through Home Assistant's code.

Run it where `homeassistant`, the requirements of its Assist components and turnkeeper are
installed together (see docs/home-assistant.md).

    python benchmarks/home_assistant.py clipped CORPORA...
    python benchmarks/home_assistant.py latency CORPORA... --upstream tcp://127.0.0.1:10300
    python benchmarks/home_assistant.py satellites CORPORA...
    python benchmarks/home_assistant.py noises CORPORA...
"""

import argparse
import asyncio
import contextlib
import itertools
import json
import os
import random
import sys
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import numpy as np
from homeassistant.components.assist_pipeline.audio_enhancer import MicroVadSpeexEnhancer
from homeassistant.components.assist_pipeline.vad import VoiceCommandSegmenter
from homeassistant.components.wyoming.data import WyomingService
from homeassistant.components.wyoming.stt import WyomingSttProvider
from numpy.typing import ArrayLike
from wyoming.asr import Transcript
from wyoming.event import Event, async_read_event, async_write_event

from turnkeeper import Keeper, Model, Replay
from turnkeeper.audio.files import read
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.events import TurnEnd
from turnkeeper.integrations.wyoming.endpointer import Endpointer
from turnkeeper.units import RATE
from turnkeeper_export.corpus.turns import CorpusTurn, by_corpus, read_corpora, select
from turnkeeper_export.evaluation.metric import EARLY_SECONDS
from turnkeeper_export.synthetic.scenes import rms, scaled

RULES = (0.7, 1.25)  # seconds of silence: Home Assistant's "default" and "relaxed"
RULE_NAMES = [f"rule {rule} s" for rule in RULES]
CHUNK_SECONDS, CHUNK_BYTES = 0.01, 320  # as its pipeline sends them
HUNG_SECONDS = 3.0  # after the speech: only a timeout ended this request
SATELLITES = 16
NO_SPEECH_SECONDS = 15
NOISES = ("dog", "chime", "coughing", "sneezing", "crying_baby", "laughing", "door_wood_knock")


def chunks(turn: CorpusTurn, before: ArrayLike = ()) -> list[bytes]:
    """The turn, and then its room tone for longer than either side's timeout."""
    audio = turn.samples()
    tone = min(np.split(audio[-2 * RATE :], 4), key=np.std)  # a looped breath would be speech
    pcm = to_pcm16(np.concatenate([before, audio, np.tile(tone, 30)]))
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
        events = Endpointer(keeper, NO_SPEECH_SECONDS).feed(bytearray().join(audio), last=True)
        return next(event.t for event in events if isinstance(event, TurnEnd))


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
    """All speak at once, request after request. Each decision is held against a lone one."""
    runner = Replay(Model(args.model))
    requests = [chunks(turn) for turns in corpora.values() for turn in turns]
    alone = [keeper_ends(audio, runner, args.eagerness[0]) for audio in requests]
    same, late = [], []

    async def satellite(stt: WyomingSttProvider, first: int) -> None:
        for index in range(first, len(requests), SATELLITES):
            text, seconds = await speak(stt, requests[index])
            same.append(text == texts[index])
            late.append(seconds - alone[index])

    async with service(args, await stand_in(lambda pcm: str(len(pcm))), "never") as (stt, pid):
        texts = [(await speak(stt, audio, pace=0))[0] for audio in requests]
        before, _ = usage(pid)
        await asyncio.gather(*(satellite(stt, first) for first in range(SATELLITES)))
        after, megabytes = usage(pid)
    median, worst = np.percentile(late, (50, 100)) * 1000
    print(f"{sum(same)} of {len(same)} requests ended where they do alone")
    print(f"answered {median:.0f} ms after that in the median, {worst:.0f} ms at worst")
    print(f"{SATELLITES * (after - before) / sum(alone):.2f} cores, {megabytes:.0f} MB at most")


async def noises(corpora: dict[str, list[CorpusTurn]], args: argparse.Namespace) -> None:
    """The share of requests that reach the upstream whole, after a noise that is as loud as they
    are. One upstream finds no word in a noise, and the other makes one up."""
    folder, turns = Path(args.corpora[0]).parent / "sounds", [*itertools.chain(*corpora.values())]
    sounds = map(json.loads, (folder / "sounds.jsonl").read_text().splitlines())
    sounds = [sound for sound in sounds if sound["split"] == "dev" and sound["kind"] in NOISES]
    whole, request, invents = defaultdict(lambda: defaultdict(list)), b"", False

    def transcribe(pcm: bytes) -> str:
        return "whole" if request in pcm else "words" if invents or request[:640] in pcm else ""

    async with service(args, await stand_in(transcribe), "never") as (stt, _):
        cases = itertools.product(sounds, (0.2, 0.7, 2.0))  # seconds from the noise to the clip
        for (sound, pause), turn in zip(cases, itertools.cycle(turns)):
            noise, first = read(folder / sound["audio"]), turn.speech[0][0]
            speech = turn.samples()[round(first * RATE) : round(turn.end * RATE)]
            start = max(np.argmax(abs(noise)) - RATE // 2, 0)
            noise = scaled(noise[start : start + 2 * RATE], rms(speech))
            before = np.pad(noise, (RATE // 4, round(pause * RATE)))
            audio, request = chunks(turn, before), to_pcm16(speech[RATE // 20 : -RATE // 10])
            end, row = len(before) / RATE + turn.end, whole[sound["kind"]]
            row[RULE_NAMES[0]].append(rule_ends(audio)[0] >= end - EARLY_SECONDS)
            for invents in (False, True):
                text, _ = await speak(stt, audio, pace=0)
                row["words made up" if invents else "no words"].append(text == "whole")
    for kind, row in whole.items():
        print(f"{kind:16}", *(f"{name}: {sum(got):2}/{len(got):2}  " for name, got in row.items()))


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


async def stand_in(transcribe: Callable[[bytes], str]) -> str:
    """Starts an upstream, and gives its URI."""
    about = {"name": "stand-in", "attribution": {"name": "", "url": ""}, "installed": True}
    info = Event("info", {"asr": [about | {"models": []}]})

    async def serve(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        pcm = bytearray()
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while event := await async_read_event(reader):
                pcm += event.payload or b""
                if event.type == "describe":
                    await async_write_event(info, writer)
                elif event.type == "audio-stop":
                    await async_write_event(Transcript(transcribe(bytes(pcm))).event(), writer)

    server = await asyncio.start_server(serve, "127.0.0.1", 0)
    return f"tcp://127.0.0.1:{server.sockets[0].getsockname()[1]}"


def usage(pid: int) -> tuple[float, float]:
    """CPU seconds, and peak megabytes."""
    ticks = Path(f"/proc/{pid}/stat").read_text().split()[13:15]
    peak = Path(f"/proc/{pid}/status").read_text().split("VmHWM:")[1].split()[0]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK"), int(peak) / 1024


def main() -> None:
    parts = {part.__name__: part for part in (clipped, latency, satellites, noises)}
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
