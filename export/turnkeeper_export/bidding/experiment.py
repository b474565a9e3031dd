"""Train and test policies, cell by cell, and count what the paper counts (§6)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed
from tqdm import tqdm

from turnkeeper.dialogue.state import USER
from turnkeeper_export.bidding.assumptions import CHOICES, Assumptions
from turnkeeper_export.bidding.dialogues import (
    ASK,
    INFORM,
    LEVELS,
    REGIMES,
    UNFILLED_COST,
    Log,
    World,
    play,
)
from turnkeeper_export.bidding.qtable import new_table
from turnkeeper_export.bidding.users import USERS

EPOCH = 100  # dialogues between updates
EPSILON = 0.2
TEST_DIALOGUES = 10_000
CURVE_POINTS = 25
CURVE_DIALOGUES = 1_000  # tested at each point

Cell = tuple[str, str]  # a regime and a kind of user


@dataclass(frozen=True)
class Plan:
    """By default, the paper's protocol."""

    slots: int = 3
    policies: int = 10  # a cell
    epochs: int = 10_000
    seed: int = 0
    regimes: Sequence[str] = REGIMES
    users: Sequence[str] = USERS
    assume: Assumptions = Assumptions()  # noqa: RUF009 (it is immutable)

    def world(self, cell: Cell) -> World:
        return World(self.slots, REGIMES.index(cell[0]), USERS.index(cell[1]), self.assume)

    def rng(self, cell: Cell, policy: int) -> np.random.Generator:
        """A policy's own stream, so that its result depends on no other's."""
        world = self.world(cell)
        return np.random.default_rng([self.seed, world.regime, world.users, policy])


class Trial(NamedTuple):
    """One policy's test."""

    log: Log
    curve: dict[int, float]  # the cost after so many training dialogues


Results = dict[Cell, list[Trial]]


def run(plan: Plan) -> Results:
    """Every cell of the plan, on every core."""
    cells = [(regime, users) for regime in plan.regimes for users in plan.users]
    jobs = [(cell, policy) for cell in cells for policy in range(plan.policies)]
    pool = Parallel(n_jobs=-1, prefer="threads", return_as="generator")
    trials = pool(delayed(_trial)(plan, *job) for job in jobs)
    results: Results = {cell: [] for cell in cells}
    progress = tqdm(trials, "policies", len(jobs), leave=False, disable=None)
    for trial, (cell, _) in zip(progress, jobs, strict=True):
        results[cell].append(trial)
    return results


def vary(plan: Plan) -> Iterator[tuple[str, float | bool, Results]]:
    """Change one assumption at a time, with one policy for each cell that it can affect."""
    for name, choice in CHOICES.items():
        regimes = [regime for regime in plan.regimes if regime in choice.regimes]
        for value in choice.alternatives:
            assume = plan.assume._replace(**{name: value})  # type: ignore[arg-type]
            yield name, value, run(replace(plan, policies=1, regimes=regimes, assume=assume))


def train(plan: Plan, cell: Cell, policy: int) -> tuple[np.ndarray, dict[int, float]]:
    """One policy's table, and its learning curve."""
    world, rng = plan.world(cell), plan.rng(cell, policy)
    table = new_table(plan.slots, plan.assume.initial_cost * plan.slots)
    done, curve = 0, {}
    for epochs in sorted({round(stop) for stop in np.geomspace(1, plan.epochs, CURVE_POINTS)}):
        play(world, table, epochs - done, EPOCH, EPSILON, rng)
        curve[epochs * EPOCH] = float(play(world, table, 1, CURVE_DIALOGUES, 0.0, rng).costs.mean())
        done = epochs
    return table, curve


def examine(plan: Plan, cell: Cell, policy: int, table: np.ndarray) -> Log:
    """Fresh dialogues, with no exploration."""
    (rng,) = plan.rng(cell, policy).spawn(1)
    return play(plan.world(cell), table, 1, TEST_DIALOGUES, 0.0, rng)


def _trial(plan: Plan, cell: Cell, policy: int) -> Trial:
    table, curve = train(plan, cell, policy)
    return Trial(examine(plan, cell, policy, table), curve)


def cost(log: Log) -> float:
    return float(log.costs.mean())


def failures(log: Log) -> float:
    """The share of dialogues that leave a slot unfilled, or take as long as that costs."""
    return float(np.mean(log.costs >= UNFILLED_COST))


def ufiq(log: Log) -> float:
    """Table 5: the user's orders of an unavailable filler, and questions, per dialogue.

    All questions count: an expert has only 0.3 unavailable fillers, and the paper reports 0.53.
    """
    said = log.utterances[log.utterances["speaker"] == USER]
    wasted = (said["act"] == ASK) | ((said["act"] == INFORM) & ~said["available"])
    return float(wasted.sum() / len(log.costs))


def unnecessary_informs(log: Log) -> float:
    return float(log.utterances["needless"].sum() / len(log.costs))


def bid_shares(trials: Sequence[Trial]) -> dict[str, list[float]]:
    """Table 4: by position in the dialogue, the percentage of bids from highest to lowest."""
    said = np.concatenate([trial.log.utterances for trial in trials])
    initial = np.diff(said["dialogue"], prepend=-1) != 0
    final = np.roll(initial, -1)
    positions = {"initial": initial, "medial": ~initial & ~final, "final": final}
    shares = {}
    for name, chosen in positions.items():
        counts = np.bincount(said["turn_action"][chosen], minlength=LEVELS)[::-1]
        shares[name] = (100 * counts / max(int(counts.sum()), 1)).tolist()
    return shares
