"""What `turnkeeper wyoming` costs, with all its processes, while sixteen satellites speak at once.

Each sends request after request in real time, in the 10 ms chunks of Home Assistant's pipeline.
"""

import asyncio
import time
from itertools import chain, cycle

import numpy as np
import paced
from common import dev_turns, parser, verdict
from wyoming.asr import Transcribe
from wyoming.audio import AudioChunk, AudioStart

from support.service import TURNKEEPER
from support.wyoming_peers import Stopwatch, connect
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.units import RATE

SATELLITES = 16
CHUNK_SECONDS, CHUNK_BYTES = 0.01, 320
CORES, MEGABYTES = 0.25, 250  # the targets, without words


async def request(uri, pcm):
    """How long after the chunk that ended it the answer came. The answer is the audio's length."""

    async def microphone():
        for count, at in enumerate(range(0, len(pcm), CHUNK_BYTES), 1):
            await asyncio.sleep(began + count * CHUNK_SECONDS - time.monotonic())
            await client.write_event(AudioChunk(RATE, 2, 1, pcm[at : at + CHUNK_BYTES]).event())

    async with connect(uri) as client:
        await client.write_event(Transcribe(language="en").event())
        await client.write_event(AudioStart(RATE, 2, 1).event())
        began, speaking = time.monotonic(), asyncio.create_task(microphone())
        heard = (await client.read_event()).data["text"]
        speaking.cancel()
    return time.monotonic() - began - float(heard) if heard else np.nan


async def measure(options, requests, seconds):
    await (upstream := Stopwatch()).start()
    command = ["wyoming", "--uri", "tcp://127.0.0.1:0", "--upstream", upstream.uri, *options]
    service = await asyncio.create_subprocess_exec(
        *TURNKEEPER, *command, "--speculate", "never", stderr=asyncio.subprocess.PIPE
    )
    late, megabytes, done = [], [], asyncio.Event()

    async def satellite(number):
        await asyncio.sleep(number / SATELLITES)
        while not done.is_set():
            late.append(await request(uri, next(requests)))

    try:
        uri = (await service.stderr.readline()).decode().split()[3]
        satellites = [asyncio.create_task(satellite(number)) for number in range(SATELLITES)]
        await asyncio.sleep(5)  # every recogniser has started by then
        late.clear()
        before, started = paced.spent(service.pid), time.monotonic()
        while time.monotonic() < started + seconds:
            await asyncio.sleep(1)
            megabytes.append(paced.proportional(service.pid))
        cores, wakes = (paced.spent(service.pid) - before) / (time.monotonic() - started)
        done.set()
        await asyncio.gather(*satellites)
    finally:
        service.terminate()
        await service.wait()
    median, worst = np.nanpercentile(late, (50, 100)) * 1000
    print(
        f"wyoming {' '.join(options)}: {cores:.2f} cores, {wakes:.0f} wake-ups a second, "
        f"{max(megabytes):.0f} MB; {len(late)} requests, answered {median:.0f} ms after their end "
        f"in the median and {worst:.0f} ms at worst"
    )
    return cores, max(megabytes)


def main():
    options = parser(__doc__)
    options.add_argument("--seconds", type=float, default=30)
    options.add_argument("--no-words", action="store_true", help="leave out the run with words")
    args = options.parse_args()
    turns = chain(*zip(*dev_turns(args.corpora, most=24).values(), strict=True))
    requests = [to_pcm16(np.pad(turn.samples(), (0, 16 * RATE))) for turn in turns]
    if not args.no_words:
        asyncio.run(measure([], cycle(requests), args.seconds))
    cores, megabytes = asyncio.run(measure(["--no-words"], cycle(requests), args.seconds))
    verdict("cores without words", cores, CORES)
    verdict("MB without words", megabytes, MEGABYTES)


if __name__ == "__main__":
    main()
