"""Dialogues between a learner and simulated users, under three ways of taking turns (§5.3)."""

import inspect
import zlib
from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.random import Generator

from turnkeeper.dialogue import state as dialogue
from turnkeeper.dialogue.state import BIDS, BYE, LIST, NO_SLOT, SYSTEM, USER, State
from turnkeeper_export.bidding import qtable, users
from turnkeeper_export.bidding.assumptions import Assumptions

for _, rule in inspect.getmembers(dialogue, inspect.isfunction):
    register_jitable(rule)

REGIMES = ("SU", "KR", "IDTB")
SU, KR, IDTB = range(3)
RELEASE, KEEP = range(2)
NO_CHOICE = -1
INFORM, ASK, PASS = range(3)  # the user's acts
LEVELS = len(BIDS)
UNFILLED_COST = 25  # utterances, for each slot without an available filler (§5.1)
MAX_UTTERANCES = 60  # ends a dialogue that goes in circles; a good one has under 20

UTTERANCE = np.dtype(
    [
        ("dialogue", np.int32),
        ("speaker", np.int8),
        ("act", np.int8),  # the kind of system action, or the user's act
        ("slot", np.int8),
        ("available", np.bool_),  # the filler that the user wanted for that slot, beforehand
        ("needless", np.bool_),  # it lists fillers to a user who is rightly sure (§6.1)
        ("turn_action", np.int8),  # the system's, just before
        ("user_bid", np.float32),
    ]
)


class World(NamedTuple):
    slots: int
    regime: int
    users: int
    assume: Assumptions


class Log(NamedTuple):
    """The last epoch's dialogues."""

    utterances: np.ndarray  # of UTTERANCE
    costs: np.ndarray  # one for each dialogue


@register_jitable
def _turn_actions(regime: int, speaker: int) -> int:
    """The set of turn actions open to the system, after that speaker's utterance."""
    if regime == IDTB:
        return (1 << LEVELS) - 1
    return 1 << RELEASE | 1 << KEEP if regime == KR and speaker == SYSTEM else 0


@register_jitable
def _next_speaker(
    world: World, speaker: int, turn_action: int, slot: int, user_bid: float, rng: Generator
) -> int:
    if world.regime == IDTB:
        margin = world.assume.bid_margin
        bid = margin + (1 - 2 * margin) * (LEVELS - turn_action - rng.random()) / LEVELS
        return SYSTEM if bid < user_bid else USER
    if world.regime == SU:
        return USER if speaker == SYSTEM else SYSTEM
    if speaker == SYSTEM:
        return SYSTEM if turn_action == KEEP else USER
    return USER if slot != NO_SLOT and user_bid <= users.KEEP_BELOW else SYSTEM


@register_jitable
def _decide(
    table: np.ndarray,
    decision: np.void,
    key: int,
    allowed: int,
    cost: int,
    epsilon: float,
    rng: Generator,
) -> int:
    """Choose an action, and note the choice for the update."""
    row = qtable.row_of(table, key)
    action = qtable.choose(table, row, allowed, epsilon, rng)
    decision["row"], decision["allowed"] = row, allowed
    decision["action"], decision["cost"] = action, cost
    return action


@register_jitable
def _epoch(
    world: World, table: np.ndarray, epsilon: float, log: Log, decisions: np.ndarray, rng: Generator
) -> tuple[int, int]:
    """Fill the log with dialogues; return the number of utterances and of decisions."""
    assume, user = world.assume, np.empty(world.slots, users.WISH)
    said = decided = 0
    for number in range(len(log.costs)):
        users.draw_user(user, world.users, rng)
        state, cost = State(world.slots, 0, 0, 0, 0, BYE), 0
        # Start as if someone had just spoken, so that under KR the learner decides who opens.
        speaker = USER if world.regime == SU and assume.system_opens else SYSTEM
        while cost < MAX_UTTERANCES:
            turn_action, allowed = NO_CHOICE, _turn_actions(world.regime, speaker)
            if allowed:
                key = dialogue.rl_state(state, True)
                turn_action = _decide(table, decisions[decided], key, allowed, cost, epsilon, rng)
                decided += 1
            slot = users.next_slot(user, state, assume, rng)
            user_bid = users.bid_for(user, slot, assume, rng)
            speaker = _next_speaker(world, speaker, turn_action, slot, user_bid, rng)

            line, action = log.utterances[said], NO_CHOICE
            said += 1
            line["dialogue"], line["speaker"] = number, speaker
            line["turn_action"], line["user_bid"] = turn_action, user_bid
            if speaker == SYSTEM:
                key, allowed = dialogue.rl_state(state, False), dialogue.proposed(state)
                action = _decide(table, decisions[decided], key, allowed, cost, epsilon, rng)
                decided += 1
                state = _system_speaks(state, action, user, assume, line)
            else:
                state = _user_speaks(state, slot, user, assume, line, rng)
            if action == BYE:  # which is free
                break
            cost += 1
        cost += UNFILLED_COST * dialogue.unfilled_slots(state)
        log.costs[number] = cost
        decisions[decided]["row"], decisions[decided]["cost"] = qtable.END, cost
        decided += 1
    return said, decided


@register_jitable
def _system_speaks(
    state: State, action: int, user: np.ndarray, assume: Assumptions, line: np.void
) -> State:
    slot, kind = dialogue.slot_of(state, action), dialogue.kind_of(action)
    available = slot != NO_SLOT and user[slot]["available"]
    line["act"], line["slot"], line["available"] = kind, slot, available
    line["needless"] = kind == LIST and available and user[slot]["belief"] == users.STRONG
    users.hear(user, kind, slot, assume)
    return dialogue.after_action(state, action)


@register_jitable
def _user_speaks(
    state: State, slot: int, user: np.ndarray, assume: Assumptions, line: np.void, rng: Generator
) -> State:
    available = slot != NO_SLOT and user[slot]["available"]
    line["act"], line["slot"], line["available"], line["needless"] = PASS, slot, available, False
    if slot == NO_SLOT:
        return state
    if users.speak(user, slot, assume, rng):
        line["act"] = INFORM
        return dialogue.after_inform(state, slot, available)
    line["act"] = ASK
    return dialogue.after_question(state, slot)


def _compile() -> Callable[[World, np.ndarray, int, int, float, Generator], Log]:
    # numba notices changes to this file alone, but it does key its cache on a closure's values.
    sources = "".join(inspect.getsource(module) for module in (dialogue, qtable, users))
    checksum = zlib.crc32(sources.encode())

    @numba.njit(cache=True, nogil=True)
    def play(
        world: World, table: np.ndarray, epochs: int, size: int, epsilon: float, rng: Generator
    ) -> Log:
        """Hold epochs of `size` dialogues. A learner that explores updates `table` after each."""
        said = 0 * checksum
        log = Log(np.empty(size * MAX_UTTERANCES, UTTERANCE), np.empty(size, np.int32))
        decisions = np.empty(size * (2 * MAX_UTTERANCES + 1), qtable.DECISION)
        for _ in range(epochs):
            said, decided = _epoch(world, table, epsilon, log, decisions, rng)
            if epsilon:
                qtable.update(table, decisions[:decided])
        return Log(log.utterances[:said].copy(), log.costs)

    return play


play = _compile()
