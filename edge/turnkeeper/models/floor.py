"""The floor SVM: whether more listening is unlikely to help (Zhao §6)."""

from collections.abc import Sequence

from turnkeeper.errors import TurnkeeperError
from turnkeeper.features.partials import NAMES, Partials
from turnkeeper.runtime import Session, session
from turnkeeper.words.heard import Heard

IN_A_ROW = 2  # votes to stop, before we do (§7.5)


def load_floor(model: bytes) -> Session:
    """The model holds its own choice of features and its threshold: over 0 means stop."""
    network = session(model)
    ports = [
        (port.name, port.shape[1:]) for port in (*network.get_inputs(), *network.get_outputs())
    ]
    if ports != [("features", [len(NAMES)]), ("decision", [1])]:
        raise TurnkeeperError("the floor model was made for other features; train it again")
    return network


class FloorJudge:
    """One stream's. It never takes the floor before there is a slot to act on."""

    def __init__(self, network: Session) -> None:
        self._network = network
        self.start()

    def start(self) -> None:
        self._partials, self._votes = Partials(), 0

    def hear(self, heard: Heard, seconds: float, pause: float, pauses: Sequence[float]) -> bool:
        inputs = {"features": self._partials.add(heard, seconds, pause, pauses)[None]}
        stop = heard.slots_if_cut and self._network.run(None, inputs)[0].item() > 0
        self._votes = self._votes + 1 if stop else 0
        return self._votes >= IN_A_ROW
