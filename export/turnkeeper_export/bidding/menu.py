"""The slots and fillers to learn a policy for."""

from pathlib import Path

from turnkeeper.dialogue.policy import Menu, checked_menu
from turnkeeper.dialogue.state import MAX_SLOTS
from turnkeeper.errors import TurnkeeperError
from turnkeeper.words.domain.source import MAX_BYTES, read_yaml

FOOD: Menu = {"burger": ["beef", "veggie"], "side": ["fries", "salad"], "drink": ["cola", "water"]}


def read_menu(path: Path) -> Menu:
    """A YAML or JSON file that maps each slot to its available fillers."""
    with path.open("rb") as file:
        root = read_yaml(file.read(MAX_BYTES + 1), str(path))
    slots = list(root.fields().items())[: MAX_SLOTS + 1]  # one too many is enough to refuse
    menu = {slot: [filler.text() for filler in fillers.items()] for slot, fillers in slots}
    try:
        return checked_menu(menu)
    except TurnkeeperError as error:
        raise root.error(str(error)) from None
