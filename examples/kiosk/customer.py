"""The paper's simulated user, given a voice: its bid is how long it waits before it speaks."""

from dataclasses import dataclass

import numpy as np
from voice import Voice

from turnkeeper.dialogue import state as dialogue
from turnkeeper.engine.bids import SCALE_SECONDS
from turnkeeper.models.policy import Menu, Move
from turnkeeper.units import FRAME, FRAME_SECONDS, RATE, Samples
from turnkeeper_export.bidding import users
from turnkeeper_export.bidding.assumptions import Assumptions

UNAVAILABLE = {
    "burger": ["turkey", "veggie"],
    "side": ["onion rings", "potato wedges"],
    "drink": ["orange juice", "coffee"],
}
ORDERS = ("{}, please.", "I'll have {}.")
QUESTION, NOTHING, HESITATION = "Do you have {}?", "Okay.", "Okay, I would like, um,"
HESITATION_SECONDS = (0.4, 1.2)  # of silence after it
PATIENCE_SECONDS = 4.0  # how long one who waits for the kiosk's reply will wait
SILENCE = np.zeros(FRAME, np.float32)


@dataclass(frozen=True)
class Manner:
    voice: Voice
    hesitation: float  # the share of orders with a pause in mid-sentence
    alternates: bool  # after each utterance they wait for the kiosk's


class Customer:
    """They understand the kiosk perfectly. The kiosk has only their sound to go on."""

    def __init__(self, menu: Menu, manner: Manner, rng: np.random.Generator) -> None:
        self._wishes = np.empty(len(menu), users.WISH)
        users.draw_user(self._wishes, users.COMBINED, rng)
        self.wants = {slot: str(rng.choice(menu[slot])) for slot in menu}
        self._in_vain = {slot: str(rng.choice(UNAVAILABLE[slot])) for slot in menu}
        self.said: list[tuple[float, str]] = []
        self._manner, self._rng, self._slots = manner, rng, list(menu)
        # With nothing to say they stay silent, unless alternation demands an utterance.
        self._assume = Assumptions(idle_user_bids=manner.alternates)
        self._now = 0.0
        self._speech = SILENCE[:0]  # the rest of the present utterance
        self._hearing: Move | None = None
        self._plan(None, their_turn=False)

    def frame(self, kiosk: Move | None) -> Samples:
        """Their next frame of sound, given what the kiosk is saying."""
        self._now += FRAME_SECONDS
        if kiosk and len(self._speech) and not self._speech[:FRAME].any():
            self._speech = SILENCE[:0]  # cut in on as they hesitate, they give way
            self._wishes[self._slot]["open"] = True
        if self._hearing and not kiosk and not len(self._speech):
            self._take_in(self._hearing)
        self._hearing = kiosk
        if not kiosk and not len(self._speech) and self._now >= self._start:
            self._speech = self._utterance()
        if not len(self._speech):
            return SILENCE
        frame, self._speech = self._speech[:FRAME], self._speech[FRAME:]
        if not len(self._speech):
            self._plan(None, their_turn=False)
        return np.pad(frame, (0, FRAME - len(frame)))

    def _take_in(self, move: Move) -> None:
        if move.slot:
            slot = self._slots.index(move.slot)
            users.hear(self._wishes, dialogue.kind_of(move.action), slot, self._assume)
        self._plan(move if move.act == "query" else None, their_turn=True)

    def _plan(self, question: Move | None, their_turn: bool) -> None:
        """Choose the next slot, and bid for it."""
        state = dialogue.State(len(self._slots))
        if question:
            state = dialogue.after_action(state, question.action)
        self._slot = users.next_slot(self._wishes, state, self._assume, self._rng)
        wait = SCALE_SECONDS * users.bid_for(self._wishes, self._slot, self._assume, self._rng)
        if self._manner.alternates and not their_turn:
            wait = PATIENCE_SECONDS
        self._start = self._now + wait

    def _utterance(self) -> Samples:
        phrases = self._phrases()
        self.said.append((self._now, " ... ".join(phrases)))
        first, *rest = map(self._manner.voice.say, phrases)
        pause = np.zeros(round(RATE * self._rng.uniform(*HESITATION_SECONDS)), np.float32)
        return np.concatenate([first, pause, *rest]) if rest else first

    def _phrases(self) -> list[str]:
        if self._slot == dialogue.NO_SLOT:
            return [NOTHING]
        slot = self._slots[self._slot]
        filler = (self.wants if self._wishes[self._slot]["available"] else self._in_vain)[slot]
        item = f"a {filler} burger" if slot == "burger" else filler
        if not users.speak(self._wishes, self._slot, self._assume, self._rng):
            return [QUESTION.format(item)]
        if self._rng.random() < self._manner.hesitation:
            return [HESITATION, ORDERS[0].format(item)]
        return [self._rng.choice(ORDERS).format(item)]
