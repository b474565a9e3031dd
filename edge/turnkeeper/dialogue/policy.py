"""A learned dialogue policy at work: what to say next, and how eagerly to bid for the floor."""

import copy
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from turnkeeper.dialogue import state as dialogue
from turnkeeper.dialogue.state import ACTIONS, ANSWER, BIDS, BYE, LIST, QUERY, REFUSE
from turnkeeper.errors import TurnkeeperError
from turnkeeper.models.bundle import MAX_BYTES, Bundle
from turnkeeper.runtime import session

FORMAT = 1  # stands for the numbering of states and actions in dialogue.py
IN_BUNDLE = "models/policy.onnx"
METADATA = "turnkeeper.policy"

Menu = Mapping[str, Sequence[str]]  # each slot's available fillers


class Policy:
    """An ONNX model that gives each action's expected cost in a state. Dialogues may share one."""

    def __init__(self, model: bytes) -> None:
        self._session = session(model)
        try:
            about = json.loads(self._session.get_modelmeta().custom_metadata_map[METADATA])
            if about["format"] > FORMAT:
                raise ValueError("its format is newer than this turnkeeper's")
            self.menu: Menu = checked_menu(about["menu"])
            self.costs(0).reshape(ACTIONS)
        except Exception as error:  # ONNX Runtime's errors share no other base
            raise TurnkeeperError(f"not a policy from `simulate --out`: {error}") from error

    @classmethod
    def open(cls, name_or_path: str | Path) -> "Policy":
        """From a `.onnx` file, or from a bundle."""
        path = Path(name_or_path)
        if path.suffix.lower() == ".onnx":
            with path.open("rb") as file:
                return cls(file.read(MAX_BYTES))
        bundle = Bundle.open(name_or_path)
        if IN_BUNDLE not in bundle.files:
            raise TurnkeeperError(f"{name_or_path}: has no policy; add one with `export --policy`")
        return cls(bundle.read(IN_BUNDLE))

    def costs(self, rl_state: int) -> np.ndarray:
        return self._session.run(None, {"state": np.array([rl_state], np.int64)})[0][0]

    def choose(self, rl_state: int, allowed: int) -> int:
        """The cheapest of a set of actions."""
        actions = [action for action in range(ACTIONS) if allowed >> action & 1]
        return actions[int(self.costs(rl_state)[actions].argmin())]


class Move(NamedTuple):
    """Something for the device to say."""

    act: str  # yes, no, refuse, list, query or bye
    slot: str | None
    fillers: tuple[str, ...]  # for `list`, all that are available; else the one in question
    action: int


class Dialogue:
    """One person's order. Tell it what was said; ask it for the next bid and the next move.

    `menu` replaces the policy's fillers, as when one sells out. Its slots must be the same.
    """

    def __init__(self, policy: Policy, menu: Menu | None = None) -> None:
        self.menu = policy.menu if menu is None else checked_menu(menu)
        if set(self.menu) != set(policy.menu):
            raise TurnkeeperError(f"the policy is for the slots {', '.join(policy.menu)}")
        self._policy = policy
        self._slots = list(policy.menu)
        self._state = dialogue.State(len(self._slots))
        self._ordered: dict[str, str] = {}
        self._asked: dict[str, str] = {}

    @property
    def filled(self) -> dict[str, str]:
        """The order so far: the slots that hold an available filler."""
        return {slot: filler for slot, filler in self._ordered.items() if filler in self.menu[slot]}

    def copy(self) -> "Dialogue":
        """A draft: try a `respond`'s slots on it, and drop it on `cancel`."""
        draft = copy.copy(self)
        draft._ordered, draft._asked = dict(self._ordered), dict(self._asked)
        return draft

    def ordered(self, slot: str, filler: str) -> None:
        """The person said that they want this."""
        index = self._index(slot)
        self._state = dialogue.after_inform(self._state, index, filler in self.menu[slot])
        self._ordered[slot] = filler

    def asked(self, slot: str, filler: str) -> None:
        """The person asked whether there is any of this."""
        self._state = dialogue.after_question(self._state, self._index(slot))
        self._asked[slot] = filler

    def said(self, move: Move) -> None:
        """The device made this move, which was the latest `next_move`."""
        self._state = dialogue.after_action(self._state, move.action)

    def bid(self) -> str:
        """The importance to bid with, after either side's utterance."""
        every_level = (1 << len(BIDS)) - 1
        return BIDS[self._policy.choose(dialogue.rl_state(self._state, True), every_level)]

    def next_move(self) -> Move:
        """What to say on winning the floor. It is never `bye` while a slot is unfilled."""
        allowed = dialogue.proposed(self._state)
        if dialogue.unfilled_slots(self._state):
            allowed &= ~(1 << BYE)
        action = self._policy.choose(dialogue.rl_state(self._state, False), allowed)
        if action == BYE:
            return Move("bye", None, (), action)
        slot = self._slots[dialogue.slot_of(self._state, action)]
        if action == ANSWER:
            filler = self._asked[slot]
            return Move("yes" if filler in self.menu[slot] else "no", slot, (filler,), action)
        if action == REFUSE:
            return Move("refuse", slot, (self._ordered[slot],), action)
        if LIST <= action < QUERY:
            return Move("list", slot, tuple(self.menu[slot]), action)
        return Move("query", slot, (), action)

    def _index(self, slot: str) -> int:
        if slot not in self._slots:
            raise TurnkeeperError(f"no slot {slot!r}: the policy has {', '.join(self._slots)}")
        return self._slots.index(slot)


def checked_menu(menu: object) -> Menu:
    if not isinstance(menu, Mapping) or not 1 <= len(menu) <= dialogue.MAX_SLOTS:
        raise TurnkeeperError(
            f"a menu has 1 to {dialogue.MAX_SLOTS} slots, each like `drink: [cola, water]`"
        )
    for slot, fillers in menu.items():
        listed = isinstance(fillers, list | tuple) and len(fillers) > 0
        if not (listed and all(isinstance(name, str) and name for name in (slot, *fillers))):
            raise TurnkeeperError(f"the slot {slot!r} needs a list of fillers, like [cola, water]")
    return menu
