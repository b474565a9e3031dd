"""Applies one folder of `firmware_config/`: a microphone's boot, ALSA and mixer settings."""

import difflib
import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from turnkeeper import durable
from turnkeeper.board import hardware, shipped
from turnkeeper.board.install.switches import Switches
from turnkeeper.errors import TurnkeeperError

BOOT_CONFIG = "boot/firmware/config.txt"
ALSA_CONFIG = "etc/alsa/conf.d/60-turnkeeper.conf"
MIXER_RULE = "etc/udev/rules.d/91-turnkeeper.rules"  # after ALSA's, which restores the mixer
DEVICE = "turnkeeper"  # what each asound.conf calls its card

_BEGIN, _END = "# turnkeeper: begin", "# turnkeeper: end"
_OUR_LINES = re.compile(rf"^{_BEGIN}\b(?:(?!{_BEGIN}).)*?^{_END}\r?\n?", re.MULTILINE | re.DOTALL)
_ANY_USB_CARD = "@CARD@"
_SEEED = "seeed-linux-dtoverlays"


@dataclass(frozen=True)
class Applied:
    microphone: str  # for the setting of that name
    reboot: bool


def names() -> list[str]:
    return sorted(path.parent.name for path in shipped("firmware_config").glob("*/asound.conf"))


def known_overlays() -> dict[str, str]:
    """The card that each microphone's overlay brings."""
    return {overlay: _card(name) for name in names() for overlay in _overlays_of(name)}


def needed_switches(overlay: str) -> Switches | None:
    """Those of the card that this overlay brings."""
    return next((_switches(name) for name in names() if overlay in _overlays_of(name)), None)


def overlays(config: str) -> list[str]:
    """Those that a `config.txt` loads."""
    return re.findall(r"^[ \t]*dtoverlay=([\w.-]+)", config, re.MULTILINE)


def how_to_get(overlay: str, root: Path) -> str | None:
    """The commands that install an overlay, if the boot partition lacks it."""
    target = f"boot/firmware/overlays/{overlay}.dtbo"
    if (root / target).exists():
        return None
    if not overlay.startswith("respeaker"):
        return "sudo apt update && sudo apt full-upgrade"
    built = f"overlays/rpi/{overlay}-overlay.dtbo"
    return (
        "sudo apt install git make device-tree-compiler"
        f" && git clone https://github.com/Seeed-Studio/{_SEEED}.git"
        f" && make -C {_SEEED} {built} && sudo cp {_SEEED}/{built} /{target}"
    )


def apply(
    name: str, root: Path = hardware.ROOT, dry_run: bool = False, say: Callable[[str], None] = print
) -> Applied:
    """Show each change, then back the file up and make it. A second call changes nothing."""
    if name not in names():
        raise TurnkeeperError(f"no microphone is called {name!r}: choose {', '.join(names())}")
    boot, alsa = _template(name, "config.txt"), _template(name, "asound.conf")
    if boot and not (root / BOOT_CONFIG).exists() and not dry_run:
        raise TurnkeeperError(f"{name} needs Raspberry Pi OS: there is no {root / BOOT_CONFIG}")
    config = _with_our_lines(_read(root / BOOT_CONFIG), boot)
    reboot = _change(root / BOOT_CONFIG, config, dry_run, say)
    for overlay in overlays(boot):
        if commands := how_to_get(overlay, root):
            say(f"The overlay {overlay} is not installed. Before you reboot, run:\n  {commands}")
        for rival in sorted(known_overlays().keys() & set(overlays(config)) - {overlay}):
            say(f"Remove dtoverlay={rival} from {root / BOOT_CONFIG}: it needs the same pins.")
    _set_switches(_switches(name), root, dry_run, say)

    if _ANY_USB_CARD in alsa:
        plugged = [card.name for card in hardware.cards(root) if card.usb]
        if not plugged:
            say("No USB microphone is plugged in: the first input with USB in its name will do.")
            return Applied("USB", reboot)
        alsa = alsa.replace(_ANY_USB_CARD, plugged[0])
    _change(root / ALSA_CONFIG, alsa, dry_run, say)
    return Applied(DEVICE, reboot)


def _set_switches(
    switches: Switches | None, root: Path, dry_run: bool, say: Callable[[str], None]
) -> None:
    _change(root / MIXER_RULE, switches.udev_rule() if switches else "", dry_run, say)
    if not switches:
        return
    if not dry_run and switches.card not in (card.name for card in hardware.cards(root)):
        return say("That rule sets the mixer's switches when the card appears, at each boot.")
    for command in switches.commands():
        say(f"{'would run' if dry_run else 'run'} {shlex.join(command)}")
    try:
        if not dry_run:
            switches.set()
    except (TurnkeeperError, OSError) as error:  # such as the other version's card, until a reboot
        say(f"The mixer's switches are not set ({error}): after a reboot, 'doctor' checks them.")


def _overlays_of(name: str) -> list[str]:
    return overlays(_template(name, "config.txt"))


def _card(name: str) -> str:
    return re.findall(r'card "(.+)"', _template(name, "asound.conf"))[0]


def _switches(name: str) -> Switches | None:
    listed = re.findall(r"^[^#\n].*", _template(name, "switches"), re.MULTILINE)
    return Switches(_card(name), tuple(listed)) if listed else None


def _template(name: str, file: str) -> str:
    return _read(shipped("firmware_config") / name / file)


def _read(path: Path) -> str:
    """Such that the user's own lines are written back byte for byte."""
    return path.read_bytes().decode(errors="surrogateescape") if path.exists() else ""


def _with_our_lines(config: str, lines: str) -> str:
    # [all] ends any filter, such as [pi5], that the lines above have left open.
    ours = f"{_BEGIN}\n[all]\n{lines}{_END}\n" if lines else ""
    if _OUR_LINES.search(config):
        return _OUR_LINES.sub(lambda _: ours, config)
    return config + ("\n" if ours and config and not config.endswith("\n") else "") + ours


def _change(path: Path, new: str, dry_run: bool, say: Callable[[str], None]) -> bool:
    old = _read(path)
    if old.splitlines() == new.splitlines():
        return False
    diff = difflib.unified_diff(old.splitlines(), new.splitlines(), str(path), str(path), n=1)
    say("\n".join(line.rstrip("\n") for line in diff).encode(errors="replace").decode())
    if not dry_run:
        path.parent.mkdir(parents=True, exist_ok=True)
        mode = path.stat().st_mode & 0o777 if path.exists() else 0o644  # FAT allows no other
        if old:
            backups = (Path(f"{path}.backup-{number}") for number in count(1))
            backup = next(backup for backup in backups if not backup.exists())
            durable.write(backup, path.read_bytes(), mode)
            say(f"The old file is kept as {backup}")
        durable.write(path, new.encode(errors="surrogateescape"), mode)
    return True
