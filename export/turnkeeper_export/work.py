"""Spreads work on corpus turns over cores, or over a Dask cluster, and shows progress."""

import contextlib
import signal
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TypeVar

import joblib
from tqdm import tqdm

from turnkeeper.errors import TurnkeeperError
from turnkeeper.models.model import Model
from turnkeeper.runners.replay import Replay

Item = TypeVar("Item")
Result = TypeVar("Result")
_CHUNK = 40  # turns a job: a few seconds' work
_CONNECT_SECONDS = 10


@dataclass(frozen=True)
class ModelName:
    """What a worker needs to load a model of its own."""

    source: str = "default"
    domain: str | None = None
    words: bool = True

    def runner(self) -> Replay:
        return _runner(self, _changed(self.source))


def _changed(source: str) -> float:
    """Workers outlive a call, and a bundle file may have been replaced since the last."""
    with contextlib.suppress(OSError):
        return Path(source).stat().st_mtime
    return 0.0


@lru_cache(maxsize=2)
def _runner(name: ModelName, _changed: float) -> Replay:
    return Replay(Model(name.source, domain=name.domain, words=name.words))


def spread(work: Callable[[Item], Result], items: Sequence[Item], title: str) -> Iterator[Result]:
    """`work` of each item, in order. It runs wherever `workers` says."""
    chunks = [items[start : start + _CHUNK] for start in range(0, len(items), _CHUNK)]
    parallel = joblib.Parallel(1 if len(chunks) == 1 else None, return_as="generator")
    with tqdm(total=len(items), desc=title, unit="turn", disable=None, leave=False) as progress:
        with starting_workers():
            started = parallel(joblib.delayed(_each)(work, chunk) for chunk in chunks)
        for results in started:
            progress.update(len(results))
            yield from results


@contextlib.contextmanager
def starting_workers() -> Iterator[None]:
    """They inherit a deaf ear for Ctrl-C, or each would print a traceback. joblib ends them."""
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _each(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    return [work(item) for item in items]


@contextlib.contextmanager
def workers(jobs: int = -1, scheduler: str | None = None) -> Iterator[None]:
    """Use `jobs` processes (-1: one a core), or the Dask scheduler at that address."""
    if scheduler is None:
        with joblib.parallel_config(n_jobs=jobs):
            yield
        return
    try:
        from distributed import Client

        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except ModuleNotFoundError as error:
        raise TurnkeeperError("--scheduler needs Dask: pip install distributed") from error
    except (OSError, ValueError) as error:
        raise TurnkeeperError(f"{scheduler}: no Dask scheduler answers there") from error
    with client, joblib.parallel_config("dask", n_jobs=-1):
        yield
