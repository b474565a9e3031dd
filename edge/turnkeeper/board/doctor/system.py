"""Checks of the operating system, the power supply and the sound cards."""

import grp
import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from turnkeeper.board import hardware
from turnkeeper.board.doctor.finding import Finding
from turnkeeper.board.install import firmware
from turnkeeper.errors import TurnkeeperError

SOUND_SERVERS = ("pipewire", "wireplumber", "pulseaudio", "jackd")
_NAME_THE_CARD = f"turnkeeper install --mic NAME, one of {', '.join(firmware.names())}"


def word_size(root: Path) -> Finding:
    try:
        hardware.require_64_bit()
    except TurnkeeperError as error:
        fix = "write 'Raspberry Pi OS Lite (64-bit)' to the card with Raspberry Pi Imager"
        return Finding("system", "failed", str(error), fix)
    return Finding("system", "ok", f"64-bit, {hardware.model(root)}")


def power(root: Path) -> Iterator[Finding]:
    if (causes := hardware.throttling(root)) is None:
        return
    said = ", ".join(causes)
    if "under-voltage" in said:
        fix = "use the official power supply and a short cable, or a powered hub for USB devices"
        yield Finding("power", "failed" if "under-voltage now" in said else "warning", said, fix)
    elif causes:
        yield Finding("power", "warning", said, "add a heat sink or a fan")
    else:
        yield Finding("power", "ok", "no under-voltage or throttling since boot")


def memory_limit(root: Path) -> Iterator[Finding]:
    """Raspberry Pi OS boots with the memory cgroup off, and systemd then ignores `MemoryMax`."""
    if not (root / "proc").is_dir():
        return
    controllers = root / "sys/fs/cgroup/cgroup.controllers"
    if (
        "memory" in hardware.read(controllers).split()
        if controllers.exists()
        else re.search(r"^memory\s.*\s1$", hardware.read(root / "proc/cgroups"), re.MULTILINE)
    ):
        yield Finding("memory limit", "ok", "the kernel can hold the service to its MemoryMax")
    else:
        message = "the memory cgroup is off, so nothing holds the service to its MemoryMax"
        fix = "add cgroup_enable=memory to the one line of /boot/firmware/cmdline.txt, and reboot"
        yield Finding("memory limit", "warning", message, fix)


def overlays(root: Path) -> Iterator[Finding]:
    """A microphone on the pin header is no card until the boot settings load its overlay."""
    if not (root / firmware.BOOT_CONFIG).exists():
        return
    present = [card.name for card in hardware.cards(root)]
    known = firmware.known_overlays()
    loaded = firmware.overlays(hardware.read(root / firmware.BOOT_CONFIG))
    ours = [overlay for overlay in loaded if overlay in known]
    for overlay in ours:
        if known[overlay] in present:
            yield Finding("overlay", "ok", f"{overlay} gives the card {known[overlay]}")
            yield from _mixer(overlay)
        elif commands := firmware.how_to_get(overlay, root):
            yield Finding("overlay", "failed", f"{overlay}.dtbo is missing", f"{commands}; reboot")
        else:
            message = f"config.txt loads {overlay}, but there is no card {known[overlay]}"
            fix = "reboot; then check the wiring, and that the overlay is for this HAT's version"
            yield Finding("overlay", "failed", message, fix)
    if not ours and not present:
        message = "config.txt loads no microphone's overlay, which a HAT or I2S microphone needs"
        yield Finding("overlay", "warning", message, _NAME_THE_CARD)


def cards(root: Path, for_service: bool) -> Iterator[Finding]:
    for card in hardware.cards(root):
        program = Path(card.holder.split()[0]).name if card.holder else ""
        if not card.node.exists():
            fix = "in a container, pass the device in: --device /dev/snd"
            yield Finding("card", "failed", f"{card.name} has no {card.node}", fix)
        elif not os.access(card.node, os.R_OK | os.W_OK):
            fix = "sudo usermod -aG audio $USER, and log in again"
            yield Finding("permission", "failed", f"you may not open {card.name}", fix)
        elif for_service and not _open_to_audio_group(card.node):
            message = f"the service may not open {card.name}: it is closed to the group audio"
            fix = f"sudo chgrp audio {card.node.parent}/*, and look for a udev rule that changes it"
            yield Finding("permission", "failed", message, fix)
        elif program.startswith(SOUND_SERVERS):
            message = f"the sound server {program} holds {card.name}, so the service cannot open it"
            fix = (
                "set the card's profile to Off in the desktop's sound settings, or run 'systemctl "
                "--user mask --now pipewire pipewire.socket pulseaudio pulseaudio.socket'"
            )
            yield Finding("sound server", "failed", message, fix)
        elif card.holder and not ("turnkeeper" in card.holder and " serve" in card.holder):
            message = f"{card.name} is busy: '{card.holder:.80}' is recording from it"
            fix = "stop that program; it can get the audio from the service with 'subscribe'"
            yield Finding("busy", "failed", message, fix)
        else:
            yield Finding("card", "ok", f"{card.name} is {'ours' if card.holder else 'free'}")


def personal_devices(microphone: str, root: Path) -> Iterator[Finding]:
    """What lets a shell hear while the service, which is another user with no login, cannot."""
    home = Path(os.path.expanduser(f"~{os.environ.get('SUDO_USER', '')}"))  # noqa: PTH111
    own = hardware.read(root / home.relative_to(home.anchor) / ".asoundrc")
    name = microphone.casefold()
    if name in ("pulse", "pipewire", "jack"):
        cause = f"'{microphone}' is your login's sound server"
    elif own and name in own.casefold():
        cause = f"{home}/.asoundrc sets up the microphone for you alone"
    elif name in ("", "default") and hardware.cards(root):
        cause = "the default input is your login's sound server, or a card that cannot record"
    else:
        return
    message = f"a shell may hear where the service cannot: {cause}"
    yield Finding("service's device", "warning", message, _NAME_THE_CARD)


def _mixer(overlay: str) -> Iterator[Finding]:
    if not (switches := firmware.needed_switches(overlay)):
        return
    if (off := switches.off()) is None:
        message = f"amixer cannot read {switches.card}, which is silent until its switches are set"
        fix = f"sudo apt install alsa-utils && {switches.for_a_shell()}"
        yield Finding("mixer", "warning", message, fix)
    elif off:
        message = f"{switches.card} has switches off that must be on: {', '.join(off)}"
        yield Finding("mixer", "failed", message, switches.for_a_shell())
    else:
        yield Finding("mixer", "ok", f"the switches of {switches.card} are on")


def _open_to_audio_group(node: Path) -> bool:
    details = node.stat()
    audio = {group.gr_gid for group in grp.getgrall() if group.gr_name == "audio"}
    return bool(details.st_mode & (stat.S_IWGRP if details.st_gid in audio else stat.S_IWOTH))
