"""Recognisers in their own processes."""

import os
import signal
import time
from contextlib import closing

import psutil
import pytest

from support.service import wait_until
from support.sounds import sound
from turnkeeper.audio.pcm import to_pcm16
from turnkeeper.runners.pool import RecogniserPool
from turnkeeper.words.heard import Speech
from turnkeeper.words.language import Language, general_files
from turnkeeper.words.recogniser import Recogniser

PATIENCE = 120  # seconds
ORDER = Speech(to_pcm16(sound("coffee")), first=True)


@pytest.fixture(scope="module")
def language():
    return Language.load(general_files(), "coffee")


@pytest.fixture
def pool(language):
    pool = RecogniserPool(language, 1)
    yield pool
    pids = pool.pids
    pool.close()
    assert not any(map(psutil.pid_exists, pids))


def answer(lease, speech):
    return lease.ask(speech).wait(time.monotonic() + PATIENCE)


def test_each_stream_gets_what_replay_would_and_the_pool_is_bounded(pool, language):
    expected = Recogniser(language).hear(ORDER)
    for _ in range(2):
        lease = pool.lease()
        assert pool.lease() is None
        assert answer(lease, ORDER) == expected
        lease.release()
    assert expected.slots and pool.counters()["refused"] == 2


def test_a_dead_recogniser_loses_its_turn_and_is_restarted(pool):
    lease = pool.lease()
    expected = answer(lease, ORDER)
    os.kill(lease.pid, signal.SIGKILL)
    rest = Speech(ORDER.pcm)
    assert answer(lease, rest) is None
    while not lease.restarts:
        time.sleep(0.05)
    assert answer(lease, rest) is None  # half a turn's words would mislead
    assert answer(lease, ORDER) == expected


def test_a_spare_recogniser_gives_its_memory_back(language, monkeypatch):
    monkeypatch.setattr("turnkeeper.runners.pool.SPARE_SECONDS", 0)
    with closing(RecogniserPool(language, 2)) as pool:
        first, second = pool.lease(), pool.lease()
        assert answer(first, ORDER) == answer(second, ORDER)
        spare = second.pid
        for lease in (first, second):
            lease.release()
        wait_until(lambda: not psutil.pid_exists(spare))
        assert pool.pids == [first.pid]
