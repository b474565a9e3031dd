"""The simulated user (§5.2). A user is an array with one wish for each slot."""

import numpy as np
from numba.extending import register_jitable
from numpy.random import Generator

from turnkeeper.dialogue.state import (
    ANSWER,
    LIST,
    NO_SLOT,
    QUERY,
    SYSTEM,
    State,
    asked_by,
    kind_of,
)
from turnkeeper_export.bidding.assumptions import Assumptions

USERS = ("novice", "intermediate", "expert", "combined")
NOVICE, INTERMEDIATE, EXPERT, COMBINED = range(4)
STRONG, WARRANTED, WEAK = range(3)

ADEQUATE = (0.1, 0.5, 0.9)  # by user type: the chance that the top choice is available
BELIEFS = ((0.1, 0.1, 0.8), (0.5, 0.25, 0.25), (0.7, 0.2, 0.1))  # by user type, when it is
INFORMS = (1.0, 0.5, 0.25)  # by belief: the chance of ordering without asking first
STRONG_BID = 0.35  # the mean; lower bids are stronger
KEEP_BELOW = 0.55  # under Keep-Or-Release, a bid up to this keeps the turn

# `available` is about the filler that they now want. `open` is the paper's unvisitedSlots.
WISH = np.dtype([("belief", np.int8), ("available", np.bool_), ("open", np.bool_)])


@register_jitable
def draw_user(user: np.ndarray, kind: int, rng: Generator) -> None:
    """Fill `user` with the wishes of a new person."""
    if kind == COMBINED:
        kind = int(rng.random() * COMBINED)
    strong, warranted, _ = BELIEFS[kind]
    for slot in range(len(user)):
        available, chance = rng.random() < ADEQUATE[kind], rng.random()
        belief = STRONG if chance < strong else WARRANTED if chance < strong + warranted else WEAK
        wish = user[slot]
        wish["belief"] = belief if available or kind == NOVICE else WEAK - belief
        wish["available"] = available
        wish["open"] = True


@register_jitable
def next_slot(user: np.ndarray, state: State, assume: Assumptions, rng: Generator) -> int:
    """The slot that they would speak of now, or NO_SLOT if they have nothing to say."""
    asked = asked_by(state, SYSTEM)
    if asked != NO_SLOT:
        return asked
    if assume.follows_topic and kind_of(state.last) == LIST and user[state.last - LIST]["open"]:
        return state.last - LIST
    count = 0
    for slot in range(len(user)):
        count += int(user[slot]["open"])
    skip = int(rng.random() * count)
    for slot in range(len(user)):
        skip -= int(user[slot]["open"])
        if skip < 0:
            return slot
    return NO_SLOT


@register_jitable
def bid_for(user: np.ndarray, slot: int, assume: Assumptions, rng: Generator) -> float:
    """How soon they would start to speak of this slot, on the scale of 0 to 1 (§5.3)."""
    if slot == NO_SLOT and not assume.idle_user_bids:
        return np.inf
    belief = WEAK if slot == NO_SLOT else user[slot]["belief"]
    return STRONG_BID + assume.belief_gap * belief + assume.bid_spread * rng.standard_normal()


@register_jitable
def speak(user: np.ndarray, slot: int, assume: Assumptions, rng: Generator) -> bool:
    """Whether they order the filler that they want; if not, they ask about it."""
    wish = user[slot]
    informs = rng.random() < INFORMS[wish["belief"]]
    wish["open"] = assume.repeats_questions and not informs
    return informs


@register_jitable
def hear(user: np.ndarray, kind: int, slot: int, assume: Assumptions) -> None:
    """Take in the system's action of this kind, about this slot."""
    if slot == NO_SLOT or kind == QUERY:
        return
    wish = user[slot]
    if kind == LIST or (kind == ANSWER and wish["available"] and assume.yes_convinces):
        wish["belief"] = STRONG
    wish["available"] = True  # if the first choice was not, the second is
    wish["open"] = True
