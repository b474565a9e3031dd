"""The mixer switches without which a card hears nothing, from a `switches` file."""

import re
import shlex
import subprocess
from dataclasses import dataclass

from turnkeeper.board.install.steps import run

_AMIXER_SECONDS = 5


@dataclass(frozen=True)
class Switches:
    card: str
    names: tuple[str, ...]

    def commands(self) -> list[list[str]]:
        """They set the switches, and store them for the next boot."""
        return [*map(self._switch_on, self.names), ["alsactl", "store", self.card]]

    def for_a_shell(self) -> str:
        return " && ".join(f"sudo {shlex.join(command)}" for command in self.commands())

    def udev_rule(self) -> str:
        """A HAT is no card until the reboot, so they are also set whenever it appears."""
        match = (
            f'ACTION=="add", SUBSYSTEM=="sound", KERNEL=="controlC*", ATTRS{{id}}=="{self.card}"'
        )
        return "".join(
            f'{match}, RUN+="/usr/bin/{shlex.join(self._switch_on(name))}"\n' for name in self.names
        )

    def set(self) -> None:
        for command in self.commands():
            run(*command)

    def off(self) -> list[str] | None:
        """`None` if the mixer cannot be read."""
        try:
            return [name for name in self.names if re.search(r": values=.*off", self._read(name))]
        except (OSError, subprocess.SubprocessError):
            return None

    def _switch_on(self, name: str) -> list[str]:
        return ["amixer", "-c", self.card, "cset", f"name={name}", "on"]

    def _read(self, name: str) -> str:
        command = ["amixer", "-c", self.card, "cget", f"name={name}"]
        return subprocess.check_output(
            command, stderr=subprocess.DEVNULL, errors="replace", timeout=_AMIXER_SECONDS
        )
