"""A pipe is read in batches. The clock is a made-up one, so that every wake-up can be counted."""

from collections import deque
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from turnkeeper.audio import pipe
from turnkeeper.units import FRAME, RATE

BYTE_RATE = 2 * RATE


class Writer:
    """It is the pipe, the pace and the clock. `writes` are pairs of a time and some bytes."""

    def __init__(self, writes, wanted):
        self.now, self.wakes, self._writes, self.begin = 1.0, 0, deque(writes), lambda: wanted

    def wait(self, seconds, descriptor=None):
        written = self._writes[0][0] if self._writes else 0
        until = self.now + max(seconds, 0)
        until = until if descriptor is None else min(max(written, self.now), until)
        self.wakes, self.now = self.wakes + (until > self.now), until
        return descriptor is not None and written <= self.now

    def read(self, most):
        data = b""
        while self._writes and self._writes[0][0] <= self.now:
            data += self._writes.popleft()[1]
        if len(data) > most:
            self._writes.appendleft((self.now, data[most:]))
        return data[:most]

    def batches(self):
        """Each with the time at which it was given."""
        self.now = self._writes[0][0]
        reader = pipe.Pipe(self.read, 0, BYTE_RATE, self)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(pipe, "time", SimpleNamespace(monotonic=lambda: self.now))
            given = iter(lambda: reader.read(pipe.CAPACITY), b"")
            return [(self.now, batch) for batch in given if batch]


def microphone(milliseconds, seconds=10):
    chunk = bytes(milliseconds * BYTE_RATE // 1000)
    return [(1 + at / 1000, chunk) for at in range(0, seconds * 1000, milliseconds)]


@pytest.mark.parametrize("milliseconds", [10, 20, 32])
def test_a_quiet_room_costs_under_a_third_of_a_wake_up_a_frame(milliseconds):
    writer = Writer(microphone(milliseconds), 5 * FRAME)
    batches = writer.batches()
    assert writer.wakes < 10 * RATE / FRAME / 3
    assert {len(batch) for _, batch in batches[3:-1]} == {5 * 2 * FRAME}


@pytest.mark.parametrize("milliseconds", [10, 20, 32, 125])
@pytest.mark.parametrize("frames", [1, 3, 5])
def test_a_batch_is_given_as_its_last_write_comes(milliseconds, frames):
    writes, taken = microphone(milliseconds), 0
    for at, batch in Writer(writes, frames * FRAME).batches()[:-1]:
        taken += len(batch) // len(writes[0][1])
        assert at == pytest.approx(writes[taken - 1][0], abs=0.0021)


def test_what_has_gathered_is_heard_when_the_writer_stops():
    writes = microphone(32)[:33]
    (at, _), _ = Writer([*writes, (60, b"more")], 5 * FRAME).batches()[-2:]
    assert at - writes[-1][0] < 0.2


@pytest.mark.parametrize("speed", [0.99, 1.01])
def test_a_writer_whose_clock_is_off_is_followed(speed):
    writes, taken = [(at * speed, data) for at, data in microphone(32, 60)], 0
    for at, batch in Writer(writes, 3 * FRAME).batches()[:-1]:
        taken += len(batch) // (2 * FRAME)
        assert at - writes[taken - 1][0] < 0.01


def test_a_fast_writer_is_never_held_up():
    writes = [(1 + count / 1000, bytes(2 * FRAME)) for count in range(1000)]
    assert Writer(writes, 5 * FRAME).batches()[-1][0] == writes[-1][0]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.floats(0, 0.4), st.integers(1, 9000)), min_size=1, max_size=40),
    st.integers(1, 5 * FRAME),
)
def test_any_writes_come_out_whole_in_order_and_soon(gaps, wanted):
    at, writes = 1.0, []
    for number, (gap, size) in enumerate(gaps):
        writes.append((at := at + gap, bytes([number]) * size))
    batches = Writer(writes, wanted).batches()
    assert b"".join(batch for _, batch in batches) == b"".join(data for _, data in writes)
    assert all(at - writes[batch[0]][0] < wanted / RATE + 0.067 for at, batch in batches)
