"""Where the manual's programs find the bid policy. It lives in `dialogue/`."""

from turnkeeper.dialogue.policy import Dialogue, Menu, Move, Policy

__all__ = ["Dialogue", "Menu", "Move", "Policy"]
