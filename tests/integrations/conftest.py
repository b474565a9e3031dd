import pytest

from support.wyoming_peers import Stopwatch
from turnkeeper import Keeper, Model
from turnkeeper.models.thresholds import Thresholds
from turnkeeper.runners.pool import Lease


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def model():
    return Model()


@pytest.fixture(scope="session")
def timer(model):
    """Voice activity and fixed thresholds: `respond` at 0.3 s and `turn_end` at 1 s."""
    timer = model.without_words()
    timer.scorers, timer.encoder = [], None
    level = {"action": 0.3, "listening": 1.0, "boost": 0, "shortest": 0, "longest": 9}
    curves = {name: [[0, value]] for name, value in level.items()}
    timer.thresholds = Thresholds({"timer_evidence": 0, **curves})
    return timer


@pytest.fixture
async def upstream():
    stopwatch = Stopwatch()
    await stopwatch.start()
    yield stopwatch
    stopwatch.stop()


@pytest.fixture
def commands(monkeypatch):
    """All that any engine is sent."""
    sent, send = [], Keeper.send
    monkeypatch.setattr(Keeper, "send", lambda *args: sent.append(args[1]) or send(*args))
    return sent


@pytest.fixture
def recognised(monkeypatch):
    """All that our own recogniser is asked."""
    asked, ask = [], Lease.ask
    monkeypatch.setattr(Lease, "ask", lambda *args: asked.append(args) or ask(*args))
    return asked
