"""Tabular Q-learning of costs (§4)."""

import numpy as np
from numba.extending import register_jitable
from numpy.random import Generator

from turnkeeper.dialogue.state import ACTIONS
from turnkeeper.errors import TurnkeeperError

FIBONACCI = 0x1E3779B97F4A7C15  # an odd multiplier that scatters similar keys
MAX_PROBES = 4096  # rows in a run, all taken: only a table that is nearly full has that

# A hash table with one row for each RL state met so far. No state's key is 0.
ROW = np.dtype([("key", np.int64), ("costs", np.float32, ACTIONS), ("visits", np.int32, ACTIONS)])
# `cost` is what the dialogue had cost when the decision was made.
DECISION = np.dtype([(name, np.int32) for name in ("row", "allowed", "action", "cost")])
END = -1  # the row of the mark that follows a dialogue's last decision


def new_table(slots: int, initial_cost: float) -> np.ndarray:
    table = np.zeros(512 * 4**slots, ROW)  # training fills about a quarter at most
    table["costs"] = initial_cost
    return table


@register_jitable
def row_of(table: np.ndarray, key: int) -> int:
    """Find or add a state's row."""
    mask = len(table) - 1
    start = key * FIBONACCI >> 32
    for probe in range(MAX_PROBES):
        row = (start + probe) & mask
        if table[row]["key"] in (0, key):
            table[row]["key"] = key
            return row
    raise TurnkeeperError("the table of states is full: train for fewer epochs")


@register_jitable
def cheapest(table: np.ndarray, row: int, allowed: int) -> int:
    best, least = 0, np.inf
    for action in range(ACTIONS):
        if allowed >> action & 1 and table[row]["costs"][action] < least:
            best, least = action, table[row]["costs"][action]
    return best


@register_jitable
def choose(table: np.ndarray, row: int, allowed: int, epsilon: float, rng: Generator) -> int:
    """An epsilon-greedy choice from a set of actions."""
    if rng.random() >= epsilon:
        return cheapest(table, row, allowed)
    while True:
        action = int(rng.random() * ACTIONS)
        if allowed >> action & 1:
            return action


@register_jitable
def update(table: np.ndarray, decisions: np.ndarray) -> None:
    """Learn from whole dialogues. Going backwards carries an outcome to the opening at once."""
    for index in range(len(decisions) - 2, -1, -1):
        now, then = decisions[index], decisions[index + 1]
        if now["row"] == END:
            continue
        target = float(then["cost"] - now["cost"])
        if then["row"] != END:
            target += table[then["row"]]["costs"][cheapest(table, then["row"], then["allowed"])]
        row, action = table[now["row"]], now["action"]
        row["visits"][action] += 1
        row["costs"][action] += (target - row["costs"][action]) / np.sqrt(row["visits"][action])
